"""Routes: whom a request is put to, one stage after another."""

from collections.abc import Iterable
from enum import StrEnum

from gateway.model.wire import Maybe, Wire

DEFAULT_ROUTE = "default"

# What a tier's `to` may hold, beside `<sort>:<name>`.
OWNERS = "owners"
ADDRESSEE = "addressee"
ANY_SUPERVISOR = "supervisor:*"
PARENT_SUPERVISOR = "supervisor:parent"


class Audience(StrEnum):
    PARENT = "parent"  # a parent agent's head start
    TIER = "tier"
    LAST_RESORT = "last_resort"  # all owners, once time has run out under `onTimeout: escalate`


class Stage(Wire):
    """A tier of a route, or what comes before or after the tiers."""

    audience: Audience = Audience.TIER
    to: tuple[str, ...] = ()  # with each group replaced by its people
    lasts_ms: Maybe[int] = None
    agree: int | None = 1  # how many machines must give one answer; None is all of them
    min_confidence: float = 0
    chat: Maybe[str] = None
    vouches: bool = False  # its webhooks may say which person answered
    approvals_needed: int = 1

    def named(self, sort: str) -> list[str]:
        """The names in `to` of one sort, such as `person`."""
        return names_of(sort, self.to)

    @property
    def names_people(self) -> bool:
        return OWNERS in self.to or ADDRESSEE in self.to or bool(self.named("person"))


# With no route: the people whom the rules allow, and any supervisor that covers the run.
ONLY_TIER = Stage(to=(OWNERS, ADDRESSEE, ANY_SUPERVISOR))


def names_of(sort: str, targets: Iterable[str]) -> list[str]:
    prefix = f"{sort}:"
    return [target.removeprefix(prefix) for target in targets if target.startswith(prefix)]
