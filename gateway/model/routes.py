"""Routes and the operator's rules: whom a request is put to, one stage after another."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from gateway.model.json_model import JsonModel, Maybe
from gateway.model.risk import Risk

DEFAULT_ROUTE = "default"

# What a tier's `to` may hold, beside `<sort>:<name>`.
OWNERS = "owners"
ADDRESSEE = "addressee"
ANY_SUPERVISOR = "supervisor:*"
PARENT_SUPERVISOR = "supervisor:parent"

_BY_NAME = ("person:", "group:")


class Audience(StrEnum):
    PARENT = "parent"  # a parent agent's head start
    TIER = "tier"
    LAST_RESORT = "last_resort"  # the owners, once time has run out under `onTimeout: escalate`


class Move(JsonModel):
    """Who put a request to a stage that its route did not lead to."""

    by: str
    reason: Maybe[str] = None
    by_editing: bool = False  # their edit put it under another rule; else they reassigned it


class Stage(JsonModel):
    """A tier of a route, or what comes before or after the tiers."""

    audience: Audience = Audience.TIER
    to: tuple[str, ...] = ()  # who is in a group is looked up each time that it matters
    lasts_ms: Maybe[int] = None
    agree: int | None = 1  # how many machines must give one answer; None is all of them
    min_confidence: float = 0
    chat: Maybe[str] = None
    vouches: bool = False  # its webhooks may say which person answered
    approvals_needed: int = 1
    recalled: tuple[str, ...] = ()  # those in `to` whom an earlier tier named, to reach the count
    pinned: bool = False  # it is no tier of the config's, as after a reassignment
    moved: Maybe[Move] = None

    def named(self, sort: str) -> list[str]:
        """The names in `to` of one sort, such as `person`."""
        return names_of(sort, self.to)

    def needing_at_least(self, approvals: int) -> "Stage":
        if self.approvals_needed >= approvals:
            return self
        return self.model_copy(update={"approvals_needed": approvals})

    @property
    def people(self) -> list[str]:
        """The entries of `to` that stand for people."""
        return [it for it in self.to if it in (OWNERS, ADDRESSEE) or it.startswith(_BY_NAME)]

    @property
    def vouching_for_anyone(self) -> list[str]:
        """The webhooks that may vouch for any person, as their tier names no people of its own."""
        are_unbound = self.vouches and set(self.people) <= set(self.recalled)
        webhooks = (f"webhook:{name}" for name in self.named("webhook"))
        return [webhook for webhook in webhooks if are_unbound or webhook in self.recalled]


# With no route: the people whom the rules allow, and any supervisor that covers the run.
ONLY_TIER = Stage(to=(OWNERS, ADDRESSEE, ANY_SUPERVISOR))


@dataclass(frozen=True)
class OperatorRule:
    """One of the config's `rules`. It governs a request if it is the first whose `when` holds."""

    name: str
    when: str
    # Its `to` as one tier, or the tiers of its `route`, each needing at least its count.
    # With none, it only sets floors or denies.
    tiers: tuple[Stage, ...] = ()
    route: str | None = None
    approvals_needed: int = 1
    risk: Risk | None = None
    deny: str | None = None  # the reason
    keep_ms: int | None = None  # the least time for which retention leaves its closed requests

    @cached_property
    def condition_digest(self) -> str:
        return hashlib.sha256(self.when.encode(errors="replace")).hexdigest()[:16]


def names_of(sort: str, targets: Iterable[str]) -> list[str]:
    prefix = f"{sort}:"
    return [target.removeprefix(prefix) for target in targets if target.startswith(prefix)]
