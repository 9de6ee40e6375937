"""What a report is asked for, what it is counted from, and what it says."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum, auto

from pydantic import Field

from gateway.model.json_model import JsonModel, Maybe, Name, Time
from gateway.model.responses import Vote


class By(StrEnum):
    PERSON = "person"
    RULE = "rule"
    KEY = "key"


class ReportQuery(JsonModel):
    by: By = By.KEY
    window: Name = "30d"


class Result(StrEnum):
    """What became of a request. Each is a field of `Figures`."""

    APPROVED = auto()
    DENIED = auto()
    ANSWERED = auto()
    EXPIRED = auto()
    CANCELLED = auto()
    PASSED_BY_ALLOWANCE = auto()
    REMEMBERED = auto()
    LEFT_TO_OTHERS = auto()
    PENDING = auto()


@dataclass(frozen=True, slots=True)
class Bucket:
    """Requests that are alike in all that a report looks at, so the database counts them as one."""

    name: str | None  # their key, their rule or who closed them, whichever the report is by
    result: Result
    automatic: bool  # the gateway settled them, with nobody asked
    count: int
    in_window: bool  # False: they were opened before it, and are still pending
    first_opened: datetime
    waits_ms: Sequence[int]  # empty unless someone answered them
    # Only by person:
    votes: Sequence[Vote] = ()
    example: int = 0  # the `seq` of a request that was put to the same people


@dataclass(frozen=True, slots=True)
class Approvers:
    """Whom a request was put to."""

    so_far: frozenset[str]
    now: frozenset[str]


@dataclass(frozen=True, slots=True)
class ApprovalClass:
    """Approvals that one allowance's subject and condition can tell from all others."""

    key: str
    role: str | None  # None if the key asked for itself, and not for a registered agent
    rule: str | None
    call: str | None  # its name


@dataclass(slots=True)
class ClassRecord:
    results: Counter[Result] = field(default_factory=Counter)
    approved_seqs: list[int] = field(default_factory=list)


class Figures(JsonModel):
    asked: int = Field(description="Opened in the window.")
    approved: int = Field(description="In whole or in part.")
    denied: int
    answered: int = Field(description="With a choice, a form or a reply.")
    expired: int = Field(description="Also those that then took their default response.")
    cancelled: int
    passed_by_allowance: int
    remembered: int
    left_to_others: int = Field(description="Put to this person, and then taken by someone else.")
    pending: int = Field(description="Also those that were opened before the window.")
    median_wait_ms: int | None
    p90_wait_ms: int | None
    oldest_pending_ms: int | None


class ReportRow(Figures):
    name: str | None = Field(description="Null for the requests that no rule governs.")

    @property
    def longest_wait_ms(self) -> int:
        return max(self.p90_wait_ms or 0, self.oldest_pending_ms or 0)


class AllowanceTerms(JsonModel):
    """As `POST /v1/grants` takes them."""

    subject: str
    key: Maybe[str] = None
    when: str


class AlwaysApproved(JsonModel):
    key: str
    role: str | None
    rule: str | None
    call: str | None
    approved: int
    expired: int
    hitl_id: str = Field(description="The newest that was approved.")
    allowance: AllowanceTerms


class Report(JsonModel):
    by: By
    window: str
    start: Time | None = Field(description="Null if the window is `all`.")
    end: Time | None = Field(description="The first moment after the window.")
    total: Figures
    rows: tuple[ReportRow, ...]
    always_approved: tuple[AlwaysApproved, ...]
