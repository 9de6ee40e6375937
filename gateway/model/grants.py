"""Grants, and what callers send to give, extend and check them."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import Literal

from pydantic import Field, StrictBool

from gateway.model.allowances import Allowance, Budget, BudgetRow
from gateway.model.capabilities import Calls, Capabilities, CapabilityName, Hours, Subject
from gateway.model.json_model import JsonModel, Maybe, Name, Remark, Time

GRANT_ID_PREFIX = "grant_"


class GrantStatus(StrEnum):
    LIVE = "live"
    SPENT = "spent"
    EXPIRED = "expired"
    REVOKED = "revoked"
    ENDED = "ended"  # with its run, by a restore, or as an allowance's giver stopped being an owner


class Change(JsonModel):
    what: Literal["given", "extended", "revoked", "ended"]
    at: Time
    by: str | None  # None: the gateway itself
    note: Maybe[str] = None


@dataclass(frozen=True, slots=True)
class Grant:
    id: str
    subject: str
    key: str | None  # it serves only this key and its agents; None serves any key's
    capabilities: tuple[str, ...]
    expires_at: datetime
    history: tuple[Change, ...]
    max_calls: int | None = None
    calls: int = 0
    stopped: GrantStatus | None = None  # revoked or ended, which is for good
    request_id: str | None = None
    remembers: str | None = None  # the digest of the approvals that it stands in for
    allowance: Allowance | None = None
    spent: Decimal | None = None  # of its budget, in the present window, if that has been read
    seq: int = 0

    @property
    def budget(self) -> Budget | None:
        return self.allowance.budget if self.allowance else None

    @property
    def budget_row(self) -> BudgetRow | None:
        budget, spent = self.budget, self.spent
        if budget is None:
            return None
        assert spent is not None
        return BudgetRow(**dict(budget), spent=spent, left=budget.left_after(spent))

    @property
    def given(self) -> Change:
        """A remembered approval can be given again, and then stands on the latest yes."""
        return next(change for change in reversed(self.history) if change.what == "given")

    @property
    def allows(self) -> str | None:
        """The request that a remembered approval covers, in words."""
        return self.given.note if self.remembers else None

    def status(self, now: datetime) -> GrantStatus:
        if self.stopped:
            return self.stopped
        if self.max_calls is not None and self.calls >= self.max_calls:
            return GrantStatus.SPENT
        return GrantStatus.LIVE if now < self.expires_at else GrantStatus.EXPIRED


@dataclass(frozen=True, slots=True)
class Holder:
    """Whoever would use a grant: the key behind it, and the subjects that it belongs to."""

    key: str
    subjects: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class GrantVisibility:
    """Which grants an actor may read: those that meet any condition given, or all if none is."""

    key: str | None = None
    holder: Holder | None = None


@dataclass(frozen=True, slots=True)
class GrantQuery:
    status: GrantStatus | None = GrantStatus.LIVE  # None is any
    subject: str | None = None
    capability: str | None = None
    before: int | None = None  # a `seq`
    limit: int = 50


class GrantOfCapabilities(JsonModel):
    subject: Subject
    capabilities: Capabilities
    life_hours: Hours
    max_calls: Calls | None = None
    key: Name | None = None
    note: Remark | None = None


class NewGrant(GrantOfCapabilities):
    """It has `capabilities`, or else it is an allowance and has `when`."""

    capabilities: Capabilities = ()
    when: str | None = Field(None, description="The condition, in CEL, of the approvals to pass.")
    budget: Budget | None = None


class Extension(JsonModel):
    """Both are added to what the grant has."""

    life_hours: Hours | None = None
    max_calls: Calls | None = None
    note: Remark | None = None


class Check(JsonModel):
    capability: CapabilityName
    agent_id: Name | None = None
    session_id: Name | None = None
    run_id: Name | None = None
    ask: StrictBool = False
    # For the card that `ask` opens.
    scope: Subject | None = None
    reason: Remark | None = None


class Checked(JsonModel):
    allowed: bool
    code: Maybe[Literal["missing_grant"]] = None
    hitl_id: Maybe[str] = None


class GrantRow(JsonModel):
    grant_id: str
    subject: str
    key: str | None
    capabilities: tuple[str, ...]
    allows: str | None
    when: Maybe[str] = None
    budget: Maybe[BudgetRow] = None
    status: GrantStatus
    created_at: Time
    granted_by: str | None
    expires_at: Time
    max_calls: int | None
    calls: int
    hitl_id: str | None
    history: tuple[Change, ...]
