"""A selection as SQL conditions, and finding which of its filters holds the fewest requests.

Pending and closed requests are searched separately. Several filters apply to only one of the two,
and finding the few that are pending must not mean scanning the many that are closed.
"""

import fnmatch
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import count
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    CompoundSelect,
    Connection,
    Select,
    and_,
    case,
    false,
    literal_column,
    or_,
    select,
    true,
    union_all,
)

from gateway.core.sql.columns import Term, milliseconds, risk_orders
from gateway.features.queue.askers import owner_named_by
from gateway.features.queue.model import Selection, Sort
from gateway.infra.db.schema import requests, search_index, terms
from gateway.infra.db.statements import is_postgres
from gateway.infra.text.search import fold_for_search
from gateway.model.requests import Status
from gateway.model.responses import APPROVING, AUTOMATIC_RESPONDERS
from gateway.model.risk import Risk

Condition = ColumnElement[bool]

IS_PENDING = requests.c.status == Status.PENDING.value
_IS_STUCK = requests.c.stuck == literal_column("true")  # spelt as in its partial index

_GLOB_PIECE = re.compile(r"\[!?+\]?+[^\]]*\]|.", re.DOTALL)  # a whole [set], or one character
_WRAPPED = re.compile(r"\(\?s:(.*)\)\\[Zz]", re.DOTALL)
_BRACKET_OR_ESCAPE = re.compile(r"\\.|\[", re.DOTALL)

_TRIGRAM = 3  # a shorter text has no index
_SHORTEST_PART_OF_AN_ID = 8  # a shorter word would turn up in ids by chance

FIRST_REACH = 512  # rows
_GROWTH = 4


@dataclass(frozen=True, slots=True)
class Range:
    """A stretch of one index, on requests or on their terms."""

    holds: Condition
    seq: Column[int] = requests.c.seq


@dataclass(frozen=True, slots=True)
class Indexed:
    """A filter that has an index to find its requests by."""

    test: Condition  # whether a given request passes
    ranges: tuple[Range, ...]  # among which are all that do
    sorted_by: Sort | None = None  # within each range. None is the order of creation
    holds_sort_keys: bool = False  # so that its requests are sorted with no row read

    def seqs(self) -> Select[int] | CompoundSelect[int]:
        selects = []
        for seq in dict.fromkeys(each.seq for each in self.ranges):
            held = (each.holds for each in self.ranges if each.seq is seq)
            selects.append(select(seq).where(or_(*held)).correlate(None))
        return union_all(*selects) if len(selects) > 1 else selects[0]


@dataclass(frozen=True, slots=True)
class Half:
    """The pending or the closed requests of a selection."""

    pending: bool
    indexed: Sequence[Indexed]  # those that are likely to hold the fewest come first
    others: Sequence[Condition]

    @property
    def is_all_that_closed(self) -> bool:
        return not (self.pending or self.indexed or self.others)

    def test(self, *more: Condition) -> Condition:
        """Every condition. The CASE keeps the database from choosing an index by any of them."""
        tests = [*more, *(each.test for each in self.indexed), *self.others]
        if not self.pending:
            tests.append(~IS_PENDING)
        return case((and_(*tests), true()), else_=false())


EVERY_PENDING = Half(True, [Indexed(IS_PENDING, (Range(IS_PENDING),))], [])


def halves_of(db: Connection, selection: Selection) -> list[Half]:
    indexed, others = _indexed_in_both(db, selection), _others_in_both(db, selection)
    halves = (_pending(selection, indexed, others), _closed(db, selection, indexed, others))
    return [half for half in halves if half]


def _pending(selection: Selection, indexed: list[Indexed], others: list[Condition]) -> Half | None:
    filters = selection.filters
    if filters.stuck or filters.responder or filters.verdict or filters.approved_by:
        return None
    if filters.status and Status.PENDING not in filters.status:
        return None
    indexed = [*EVERY_PENDING.indexed, *indexed, *_risk_in(filters.risk, pending=true())]
    if filters.closes_within_hours is not None:
        horizon = selection.now + timedelta(hours=filters.closes_within_hours)
        soon = and_(requests.c.pending == true(), requests.c.expiry_order <= milliseconds(horizon))
        indexed.append(Indexed(soon, (Range(soon),), Sort.EXPIRY))
    return Half(True, indexed, others)


def _closed(
    db: Connection, selection: Selection, indexed: list[Indexed], others: list[Condition]
) -> Half | None:
    filters = selection.filters
    statuses = [status.value for status in filters.status if status is not Status.PENDING]
    if filters.closes_within_hours is not None or (filters.status and not statuses):
        return None
    takes_any_status = {*statuses, Status.PENDING} == set(Status)
    indexed = [
        *([Indexed(_IS_STUCK, (Range(_IS_STUCK),))] if filters.stuck else []),
        *indexed,
        *_column_in(requests.c.responder, filters.responder and filters.responder.value),
        *_approved_by(db, filters.approved_by),
        *_column_in(requests.c.verdict, [verdict.value for verdict in filters.verdict]),
        *_risk_in(filters.risk, pending=false()),
        *_column_in(requests.c.status, None if takes_any_status else statuses),
    ]
    if span := selection.window:
        within = and_(requests.c.decided_at >= span.start, requests.c.decided_at < span.end)
        indexed.append(Indexed(within, (Range(within),), Sort.DECIDED, holds_sort_keys=True))
    return Half(False, indexed, others)


def _indexed_in_both(db: Connection, selection: Selection) -> list[Indexed]:
    filters, visibility = selection.filters, selection.visibility
    own = _column_in(requests.c.owner, visibility.owner)
    readable = _or_routed(db, own, visibility.routed_to)
    return [
        *_text_in(db, fold_for_search(filters.q or "")),
        *_column_in(requests.c.run_id, filters.run_id),
        *_column_in(requests.c.entity, filters.entity),
        *_column_in(requests.c.session_id, filters.session_id),
        *_column_in(requests.c.agent_id, filters.agent_id),
        *_term_in(Term.AGENT, visibility.agent_id),
        *_term_in(Term.CAPABILITY, filters.capability),
        *_or_routed(
            db, _column_in(requests.c.addressee, visibility.addressees), visibility.routed_to
        ),
        *_term_in(Term.TAG, filters.tag),
        *_column_in(requests.c.feature, filters.feature),
        *_column_in(requests.c.rule, filters.rule),
        *_column_in(requests.c.route, filters.route),
        *_column_in(requests.c.producer, filters.producer),
        *_asked_by(filters.asked_by, visibility.owner if readable is own else None),
        *readable,
        *_column_in(requests.c.kind, filters.kind),
    ]


def _others_in_both(db: Connection, selection: Selection) -> list[Condition]:
    filters, others = selection.filters, []
    if filters.stuck is False:
        others.append(~_IS_STUCK)
    if selection.visibility.sessions is not None:
        others.append(_glob_matches(db, requests.c.session_id, selection.visibility.sessions))
    if selection.visibility.runs is not None:
        others.append(_glob_matches(db, requests.c.run_id, selection.visibility.runs))
    if 0 < len(text := fold_for_search(filters.q or "")) < _TRIGRAM:
        others.append(_has_text(text))
    return others


def _text_in(db: Connection, text: str) -> list[Indexed]:
    """The index finds the requests that have the text's trigrams, in whatever order."""
    if len(text) < _TRIGRAM:
        return []
    test = _has_text(text)
    if is_postgres(db):
        return [Indexed(test, (Range(test),))]
    trigrams = dict.fromkeys(text[at : at + _TRIGRAM] for at in range(len(text) - _TRIGRAM + 1))
    quoted = (trigram.replace('"', '""') for trigram in trigrams)
    has_them_all = search_index.c.search_index.match(" ".join(f'"{it}"' for it in quoted))
    return [Indexed(test, (Range(has_them_all, search_index.c.rowid),))]


def _has_text(text: str) -> Condition:
    columns = [requests.c.search]
    if len(text) >= _SHORTEST_PART_OF_AN_ID:
        columns.append(requests.c.id)
    return or_(*(column.contains(text, autoescape=True) for column in columns))


def _column_in(column: Column[Any], wanted: str | Sequence[str] | None) -> list[Indexed]:
    """One filter, or none if no value is wanted."""
    tests = [column == value for value in _listed(wanted)]
    return [Indexed(or_(*tests), tuple(map(Range, tests)))] if tests else []


def _risk_in(risks: Sequence[Risk], *, pending: Condition) -> list[Indexed]:
    """The index that sorts by risk finds each risk too, which spares every request another."""
    if not risks:
        return []
    # Given BETWEEN, SQLite would start each page at the range's start, and not at the cursor.
    in_half, order = requests.c.pending == pending, requests.c.risk_order
    ranges = tuple(
        Range(and_(in_half, order >= it.start, order < it.stop)) for it in map(risk_orders, risks)
    )
    return [Indexed(requests.c.risk.in_([risk.value for risk in risks]), ranges, Sort.RISK)]


def _asked_by(askers: Sequence[str], only_owner: str | None) -> list[Indexed]:
    """A key stands for its agents too, so it is looked for as the owner of their requests.

    If the reader sees only one owner's, looking through another's could only find nothing, slowly.
    """

    def test_for(asker: str) -> Condition:
        owner = owner_named_by(asker)
        if owner is None:
            return requests.c.asked_by == asker
        return requests.c.owner == owner if only_owner in (None, owner) else false()

    tests = list(map(test_for, askers))
    return [Indexed(or_(*tests), tuple(map(Range, tests)))] if tests else []


def _approved_by(db: Connection, people: Sequence[str]) -> list[Indexed]:
    if not people:
        return []
    (decided,) = _column_in(requests.c.decided_by, people)
    is_approved = requests.c.verdict.in_([verdict.value for verdict in APPROVING])
    # An allowance names the owner who gave it, who never saw the request.
    in_person = requests.c.responder.not_in([it.value for it in AUTOMATIC_RESPONDERS])
    last = Indexed(and_(decided.test, is_approved, in_person), decided.ranges)
    (earlier,) = _term_in(Term.EARLIER_APPROVER, people)
    if _holds_nothing(db, earlier):
        return [last]
    return [Indexed(or_(last.test, earlier.test), (*last.ranges, *earlier.ranges))]


def _term_in(term: Term, wanted: str | Sequence[str] | None) -> list[Indexed]:
    values = _listed(wanted)
    if not values:
        return []
    is_term = terms.c.term == term.value
    its_own = select(terms.c.request_seq).where(terms.c.request_seq == requests.c.seq, is_term)
    # Given EXISTS, PostgreSQL may first read every request that has the term.
    found = its_own.where(terms.c.value.in_(values)).limit(1).correlate(requests).scalar_subquery()
    ranges = tuple(Range(is_term & (terms.c.value == it), terms.c.request_seq) for it in values)
    return [Indexed(found.is_not(None), ranges)]


def having_any(term: Term) -> Indexed:
    """Only for gathering, as its range is in no useful order."""
    return Indexed(true(), (Range(terms.c.term == term.value, terms.c.request_seq),))


def _or_routed(db: Connection, theirs: list[Indexed], reader: Sequence[str]) -> list[Indexed]:
    """Widen a reader's own requests by those that a route has put to them, if there are any."""
    if not theirs or not reader:
        return theirs
    (own,), (routed,) = theirs, _term_in(Term.ROUTED_TO, reader)
    if _holds_nothing(db, routed):
        return theirs
    ranges = (*own.ranges, Range(requests.c.seq.in_(routed.seqs())))
    return [Indexed(or_(own.test, routed.test), ranges)]


def _holds_nothing(db: Connection, alternative: Indexed) -> bool:
    """That is the usual case, and an OR with it would make every row slower to test."""
    return db.execute(alternative.seqs().limit(1)).first() is None


def _listed(wanted: str | Sequence[str] | None) -> Sequence[str]:
    return (wanted,) if isinstance(wanted, str) else wanted or ()


def _glob_matches(db: Connection, column: Column[str], globs: Iterable[str]) -> ColumnElement[bool]:
    """A condition that matches exactly what `fnmatchcase` does."""
    # On SQLite, SQLAlchemy runs regular expressions with Python's own `re`.
    translate = _for_postgres if is_postgres(db) else fnmatch.translate
    matches = (column.regexp_match(f"^{translate(glob)}") for glob in globs)
    return or_(false(), *matches)


def _for_postgres(glob: str) -> str:
    """Piece by piece, because `fnmatch` joins the pieces with syntax that only Python has."""
    return "".join(map(_piece_for_postgres, _GLOB_PIECE.findall(glob))) + "$"


def _piece_for_postgres(piece: str) -> str:
    pattern = _WRAPPED.sub(r"\1", fnmatch.translate(piece))
    if not pattern.startswith("["):
        return pattern
    # Within a set, PostgreSQL would read `[:`, `[.` and `[=` as the start of a class.
    return "[" + _BRACKET_OR_ESCAPE.sub(lambda found: "\\" + found[0][-1], pattern[1:])


def reaches() -> Iterator[int]:
    """Ever larger numbers of rows to try, so that all failed tries cost less than the last."""
    return (FIRST_REACH * _GROWTH**step for step in count())


def narrow_within(db: Connection, filters: Sequence[Indexed], reach: int) -> Indexed | None:
    """A filter that no more than `reach` requests pass. Only its index is read."""
    for candidate in filters:
        if db.scalar(candidate.seqs().offset(reach).limit(1)) is None:
            return candidate
    return None


def narrowest(db: Connection, filters: Sequence[Indexed]) -> Indexed:
    """Roughly the filter that holds the fewest, found without counting the others in full."""
    if len(filters) == 1:
        return filters[0]
    tries = (narrow_within(db, filters, reach) for reach in reaches())
    return next(filter(None, tries))
