"""What can be asked of the queue, and what comes back."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum

from gateway.model.requests import Request, Status
from gateway.model.responses import Responder, Verdict
from gateway.model.risk import Risk

DEFAULT_PAGE = 50
LARGEST_PAGE = 200

Facets = dict[str, dict[str, int]]


class Sort(StrEnum):
    OLDEST = "oldest"
    NEWEST = "newest"
    EXPIRY = "expiry"
    RISK = "risk"
    DECIDED = "decided"


@dataclass(frozen=True, slots=True)
class Filters:
    """A request must pass them all. A tuple means any of its values; an empty one, anything."""

    status: tuple[Status, ...] = ()
    kind: tuple[str, ...] = ()
    producer: tuple[str, ...] = ()
    tag: tuple[str, ...] = ()
    asked_by: tuple[str, ...] = ()
    risk: tuple[Risk, ...] = ()
    rule: tuple[str, ...] = ()
    route: tuple[str, ...] = ()
    verdict: tuple[Verdict, ...] = ()
    approved_by: tuple[str, ...] = ()
    agent_id: str | None = None
    run_id: str | None = None
    session_id: str | None = None
    responder: Responder | None = None
    feature: str | None = None
    entity: str | None = None
    capability: str | None = None
    q: str | None = None
    stuck: bool | None = None
    closes_within_hours: float | None = None
    window: str = "all"


@dataclass(frozen=True, slots=True)
class Query:
    filters: Filters = Filters()
    sort: Sort = Sort.NEWEST
    cursor: str | None = None
    limit: int = DEFAULT_PAGE
    full: bool = False
    facets: bool = False


@dataclass(frozen=True, slots=True)
class Visibility:
    """Which requests someone may read, in a form that a database can test. None is no limit."""

    sessions: tuple[str, ...] | None = None  # globs
    addressees: tuple[str, ...] | None = None
    agent_id: str | None = None  # asked by this agent or its descendants
    owner: str | None = None  # asked by this key or its agents
    routed_to: tuple[str, ...] = ()  # beside `addressees` or `owner`: put to one of these names
    runs: tuple[str, ...] | None = None  # globs


@dataclass(frozen=True, slots=True)
class TimeSpan:
    start: datetime
    end: datetime  # the first moment outside it


@dataclass(frozen=True, slots=True)
class Selection:
    """Filters, as they apply to one reader at one moment."""

    filters: Filters
    visibility: Visibility
    now: datetime
    window: TimeSpan | None


@dataclass(frozen=True, slots=True, order=True)
class Position:
    """A request's place in one sort."""

    key: int
    seq: int


@dataclass(frozen=True, slots=True)
class Page:
    items: tuple[Request, ...]
    next_cursor: str | None
    facets: Facets | None


@dataclass(frozen=True, slots=True)
class Day:
    date: date
    opened: int
    decided: int  # closed in any way
    median_answer: timedelta | None  # over those that someone answered
