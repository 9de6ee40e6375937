"""What a query of the queue means: its parameters, cursor and window, and what its reader sees."""

import hmac
import re
import struct
import unicodedata
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic.alias_generators import to_snake

from gateway.core.kinds import KINDS
from gateway.core.logic.access import reader_names
from gateway.features.queue.model import (
    DEFAULT_PAGE,
    LARGEST_PAGE,
    Filters,
    Position,
    Query,
    Sort,
    TimeSpan,
    Visibility,
)
from gateway.model.actors import (
    Actor,
    AgentActor,
    KeyActor,
    PersonActor,
    SupervisorActor,
    session_globs,
)
from gateway.model.capabilities import READ_ALL
from gateway.model.errors import InvalidInputError
from gateway.model.events import StepType
from gateway.model.requests import Status
from gateway.model.responses import Responder, Response, Verdict
from gateway.model.risk import Risk
from gateway.model.views import FullRow, StepRow

T = TypeVar("T")

_MOST_VALUES = 50
_LONGEST_VALUE = 1000
_MOST_HOURS = 100_000

_CURSOR_BODY = struct.Struct(">Bqq6s")  # the sort, the position, the start of the policy's digest
_SIGNATURE_BYTES = 10
_CURSOR_SHAPE = re.compile(r"[A-Za-z0-9_-]{44}")
_SORTS = tuple(Sort)

# The first and last day of each, in days before today.
_NAMED_WINDOWS = {"today": (0, 0), "yesterday": (1, 1), "7d": (6, 0), "30d": (29, 0)}
_DAY = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Parameter:
    meaning: str
    read: Callable[[str], Any]  # its ValueError finishes a sentence that starts with the name
    repeatable: bool = False
    json_type: str = "string"  # where it is given as JSON, not in a query string


def _one_of(choices: Mapping[str, T]) -> Callable[[str], T]:
    def read(text: str) -> T:
        if text.lower() not in choices:
            raise ValueError(f"must be one of: {', '.join(choices)}")
        return choices[text.lower()]

    return read


def _name(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank. Give a value, or leave it out")
    if any(unicodedata.category(char) == "Cc" for char in text):
        raise ValueError("must be one line, with no control characters")
    return text


def _asker(text: str) -> str:
    """A bare name would match nothing, and pass for an asker that has no requests."""
    if ":" not in _name(text):
        raise ValueError("must say what sort of asker it is, as in key:ci or role:planner")
    return text


def _risk(text: str) -> Risk:
    try:
        return Risk(text)
    except ValueError:
        raise ValueError(f"must be one of: {', '.join(Risk)}") from None


def _optional_text(text: str) -> str | None:
    return text.strip(" ") or None


def _hours(text: str) -> float:
    try:
        hours = float(text)
    except ValueError:
        hours = 0
    if not 0 < hours <= _MOST_HOURS:
        raise ValueError(f"must be a number of hours, above 0 and at most {_MOST_HOURS:,}")
    return hours


def _limit(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 1 <= int(text) <= LARGEST_PAGE):
        raise ValueError(f"must be a whole number from 1 to {LARGEST_PAGE}")
    return int(text)


_flag = _one_of({"true": True, "false": False})
_status = _one_of({status.value: status for status in Status})
_kind = _one_of({word: name for name, kind in KINDS.items() for word in (name, kind.in_words)})
_responder = _one_of({responder.value: responder for responder in Responder})
_verdict = _one_of({verdict.value: verdict for verdict in Verdict})
_sort = _one_of({sort.value: sort for sort in Sort})

PARAMETERS: Mapping[str, Parameter] = {
    "status": Parameter("pending, answered, cancelled or expired.", _status, repeatable=True),
    "kind": Parameter("A `kind` or `requestKind`.", _kind, repeatable=True),
    "producer": Parameter("The system that asked.", _name, repeatable=True),
    "tag": Parameter("One of its tags.", _name, repeatable=True),
    "askedBy": Parameter(
        "Such as role:planner, or key:ci for that key and its agents.", _asker, repeatable=True
    ),
    "risk": Parameter(f"One of {', '.join(Risk)}.", _risk, repeatable=True),
    "rule": Parameter("The rule that governs it.", _name, repeatable=True),
    "route": Parameter("Its route.", _name, repeatable=True),
    "verdict": Parameter("Its `outcome.verdict`, such as denied.", _verdict, repeatable=True),
    "approvedBy": Parameter(
        "A person who approved it, alone or with others.", _name, repeatable=True
    ),
    "agentId": Parameter("The agent that asked.", _name),
    "runId": Parameter("Its run.", _name),
    "sessionId": Parameter("Its session.", _name),
    "responder": Parameter(f"One of {', '.join(Responder)}.", _responder),
    "feature": Parameter("The feature that asked.", _name),
    "entity": Parameter("The thing that it is about.", _name),
    "capability": Parameter("A capability that it names.", _name),
    "q": Parameter("Text to find, in any letter case.", _optional_text),
    "stuck": Parameter(
        "true: closed, but what waited has not been woken.", _flag, json_type="boolean"
    ),
    "closesWithinHours": Parameter(
        "Pending, and expiring within this time.", _hours, json_type="number"
    ),
    "window": Parameter(
        "all, today, yesterday, 7d, 30d or <from>/<to>: decided then, or still pending.", _name
    ),
    "sort": Parameter("oldest, newest, expiry, risk or decided.", _sort),
    "cursor": Parameter("The `nextCursor` of the page before.", _optional_text),
    "limit": Parameter(
        f"Requests a page: {DEFAULT_PAGE} by default, {LARGEST_PAGE} at most.",
        _limit,
        json_type="integer",
    ),
    "detail": Parameter("full: add `delivery` and `timeline`.", _one_of({"full": True})),
    "facets": Parameter("true: add counts.", _flag, json_type="boolean"),
}
_SPELLINGS = {spelling: name for name in PARAMETERS for spelling in (name, to_snake(name))}


def parse_query(pairs: Iterable[tuple[str, str]]) -> Query:
    """The window and the cursor depend on the config, so they are checked when the query runs."""
    texts: dict[str, list[str]] = defaultdict(list)
    for spelling, text in pairs:
        texts[_parameter_name(spelling)].append(text)
    values = {to_snake(name): _read_parameter(name, given) for name, given in texts.items()}
    only_pending = values.get("status") == (Status.PENDING,)
    return Query(
        sort=values.pop("sort", Sort.OLDEST if only_pending else Sort.NEWEST),
        cursor=values.pop("cursor", None),
        limit=values.pop("limit", DEFAULT_PAGE),
        full=values.pop("detail", False),
        facets=values.pop("facets", False),
        filters=Filters(**values),
    )


def _parameter_name(spelling: str) -> str:
    if spelling in _SPELLINGS:
        return _SPELLINGS[spelling]
    shown = spelling[:100]
    close = get_close_matches(shown, PARAMETERS, n=1)
    advice = f"Did you mean {close[0]}?" if close else f"Use one of: {', '.join(PARAMETERS)}."
    raise InvalidInputError(f"{shown} is not a known parameter. {advice}", param=shown)


def _read_parameter(name: str, texts: list[str]) -> Any:
    parameter = PARAMETERS[name]
    try:
        _check_size(texts, parameter.repeatable)
        values = tuple(dict.fromkeys(map(parameter.read, texts)))
    except UnicodeError:
        raise InvalidInputError(f"{name} must be UTF-8 text.", param=name) from None
    except ValueError as fault:
        raise InvalidInputError(f"{name} {fault}.", param=name) from None
    return values if parameter.repeatable else values[0]


def _check_size(texts: list[str], repeatable: bool) -> None:
    if len(texts) > 1 and not repeatable:
        raise ValueError("may be given only once")
    if len(texts) > _MOST_VALUES:
        raise ValueError(f"may be given at most {_MOST_VALUES} times")
    for text in texts:
        if len(text) > _LONGEST_VALUE:
            raise ValueError(f"may have at most {_LONGEST_VALUE:,} characters")
        text.encode()  # a command line can hold bytes that are not text


@dataclass(frozen=True, slots=True)
class Cursors:
    """A cursor is a place in one sort. It is signed, so a damaged one is refused, not misread."""

    secret_key: bytes = field(repr=False)
    policy_digest: bytes

    def write(self, sort: Sort, position: Position) -> str:
        body = _CURSOR_BODY.pack(_SORTS.index(sort), position.key, position.seq, self._policy_mark)
        return urlsafe_b64encode(body + self._signature(body)).decode()

    def read(self, sort: Sort, cursor: str) -> Position:
        raw = urlsafe_b64decode(cursor) if _CURSOR_SHAPE.fullmatch(cursor) else b""
        body, signature = raw[: _CURSOR_BODY.size], raw[_CURSOR_BODY.size :]
        if not hmac.compare_digest(signature, self._signature(body)):
            raise _bad_cursor("is not one that this gateway gave")
        sort_number, key, seq, policy = _CURSOR_BODY.unpack(body)
        if _SORTS[sort_number] is not sort:
            raise _bad_cursor(f"belongs to sort={_SORTS[sort_number]}, not sort={sort}")
        if sort is Sort.RISK and not self._policy_mark.startswith(policy):
            raise _bad_cursor("is from before the capability policy changed, and the order with it")
        return Position(key, seq)

    @property
    def _policy_mark(self) -> bytes:
        """Long enough to fill its field, even if there is no policy and the digest is empty."""
        return self._signature(self.policy_digest)

    def _signature(self, body: bytes) -> bytes:
        return hmac.digest(self.secret_key, b"cursor:" + body, "sha256")[:_SIGNATURE_BYTES]


def _bad_cursor(why: str) -> InvalidInputError:
    return InvalidInputError(f"cursor {why}. Start again from the first page.", param="cursor")


def span_of(window: str, now: datetime, zone: tzinfo) -> TimeSpan | None:
    """A window's time, in calendar days of the time zone. None for `all`."""
    name = window.lower()
    if name == "all":
        return None
    if name in _NAMED_WINDOWS:
        today = now.astimezone(zone).date()
        first, last = _NAMED_WINDOWS[name]
        return span_of_days(today - first * _DAY, today - last * _DAY, zone)
    try:
        start, end = window.split("/")
        span = TimeSpan(_read_bound(start, zone).start, _read_bound(end, zone).end)
    except (ValueError, OverflowError):
        raise InvalidInputError(
            f"window must be one of: all, {', '.join(_NAMED_WINDOWS)}; or <from>/<to>, each an "
            "ISO 8601 date or time, as in 2026-03-01/2026-03-31.",
            param="window",
        ) from None
    if span.end <= span.start:
        raise InvalidInputError("window must end after it starts: <from>/<to>.", param="window")
    return span


def span_of_days(first: date, last: date, zone: tzinfo) -> TimeSpan:
    """From midnight to midnight, so a day on which the clocks change has 23 or 25 hours."""
    return TimeSpan(_midnight(first, zone), _midnight(last + _DAY, zone))


def _read_bound(text: str, zone: tzinfo) -> TimeSpan:
    """A date is its whole day, and a time is an instant."""
    try:
        day = date.fromisoformat(text)
    except ValueError:
        moment = datetime.fromisoformat(text)
        moment = moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
        return TimeSpan(moment, moment)
    return span_of_days(day, day, zone)


def _midnight(day: date, zone: tzinfo) -> datetime:
    return datetime.combine(day, time.min, zone).astimezone(UTC)


def visibility_of(actor: Actor) -> Visibility:
    """`access.may_read`, for many requests at once. A property test holds the two equal."""
    sessions, names = session_globs(actor), tuple(sorted(reader_names(actor)))
    if actor.holds(READ_ALL):
        return Visibility(sessions)
    match actor:
        case PersonActor() if actor.only_request:
            return Visibility(sessions=())  # a guest has one request's page, and no list
        case PersonActor(person) if person.owner:
            return Visibility(sessions)
        case PersonActor(person):
            return Visibility(sessions, addressees=tuple(sorted(person.aliases)), routed_to=names)
        case AgentActor(agent):
            return Visibility(sessions, agent_id=agent.id)
        case KeyActor(key):
            return Visibility(sessions, owner=key.name, routed_to=names)
        case SupervisorActor(_, scope):
            return Visibility(sessions, runs=scope.runs)
    return Visibility(sessions=())  # an outside responder's token reads nothing


def shareable(row: FullRow) -> FullRow:
    """The row for a shared export. It says who filled in a form, but not what they entered."""
    if not KINDS[row.kind].is_form:
        return row
    response, outcome = row.response, row.outcome
    without_values = {
        "input_used": None,
        "response": response and Response(action_id=response.action_id),
        "outcome": outcome and outcome.model_copy(update={"quote": None}),
        "votes": (),
        "advice": (),
        "comments": (),
        "timeline": tuple(map(_without_comment, row.timeline)),
    }
    return row.model_copy(update=without_values)


def _without_comment(step: StepRow) -> StepRow:
    return step.model_copy(update={"detail": {}}) if step.type is StepType.COMMENTED else step
