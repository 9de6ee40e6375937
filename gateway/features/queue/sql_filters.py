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
    Connection,
    Select,
    and_,
    case,
    false,
    literal_column,
    or_,
    select,
    true,
)

from gateway.core.sql.columns import Term, milliseconds
from gateway.features.queue.model import Selection
from gateway.infra.db.schema import requests, terms
from gateway.infra.db.statements import is_postgres
from gateway.infra.text.search import fold_for_search
from gateway.model.requests import Status

Condition = ColumnElement[bool]

IS_PENDING = requests.c.status == Status.PENDING.value
_IS_STUCK = requests.c.stuck == literal_column("true")  # spelt as in its partial index

_GLOB_PIECE = re.compile(r"\[!?+\]?+[^\]]*\]|.", re.DOTALL)  # a whole [set], or one character
_WRAPPED = re.compile(r"\(\?s:(.*)\)\\[Zz]", re.DOTALL)
_BRACKET_OR_ESCAPE = re.compile(r"\\.|\[", re.DOTALL)

FIRST_REACH = 512  # rows
_GROWTH = 4


@dataclass(frozen=True, slots=True)
class Indexed:
    """A filter that has an index to find its requests by."""

    test: Condition  # whether a given request passes
    ranges: tuple[Condition, ...]  # the parts of the index that hold those that do
    seq: Column[int] = requests.c.seq
    in_seq_order: bool = True  # within each range
    holds_sort_keys: bool = False  # so that its requests are sorted with no row read

    def seqs(self) -> Select[int]:
        return select(self.seq).where(or_(*self.ranges)).correlate(None)


@dataclass(frozen=True, slots=True)
class Half:
    """The pending or the closed requests of a selection."""

    pending: bool
    indexed: Sequence[Indexed]  # those that are likely to hold the fewest come first
    others: Sequence[Condition]

    def test(self, *more: Condition) -> Condition:
        """Every condition. The CASE keeps the database from choosing an index by any of them."""
        tests = [*more, *(each.test for each in self.indexed), *self.others]
        return case((and_(*tests), true()), else_=false())


def halves_of(db: Connection, selection: Selection) -> list[Half]:
    indexed, others = _indexed_in_both(db, selection), _others_in_both(db, selection)
    halves = (_pending(selection, indexed, others), _closed(selection, indexed, others))
    return [half for half in halves if half]


def _pending(selection: Selection, indexed: list[Indexed], others: list[Condition]) -> Half | None:
    filters = selection.filters
    if filters.stuck or filters.responder:
        return None
    if filters.status and Status.PENDING not in filters.status:
        return None
    indexed = [Indexed(IS_PENDING, (IS_PENDING,)), *indexed]
    if filters.closes_within_hours is not None:
        horizon = selection.now + timedelta(hours=filters.closes_within_hours)
        soon = and_(requests.c.pending == true(), requests.c.expiry_order <= milliseconds(horizon))
        indexed.append(Indexed(soon, (soon,), in_seq_order=False))
    return Half(True, indexed, others)


def _closed(selection: Selection, indexed: list[Indexed], others: list[Condition]) -> Half | None:
    filters = selection.filters
    statuses = [status.value for status in filters.status if status is not Status.PENDING]
    if filters.closes_within_hours is not None or (filters.status and not statuses):
        return None
    indexed = [
        *([Indexed(_IS_STUCK, (_IS_STUCK,))] if filters.stuck else []),
        *indexed,
        *_column_in(requests.c.responder, filters.responder and filters.responder.value),
        *_column_in(requests.c.status, statuses),
    ]
    if span := selection.window:
        within = and_(requests.c.decided_at >= span.start, requests.c.decided_at < span.end)
        indexed.append(Indexed(within, (within,), in_seq_order=False, holds_sort_keys=True))
    return Half(False, indexed, [~IS_PENDING, *others])


def _indexed_in_both(db: Connection, selection: Selection) -> list[Indexed]:
    filters, visibility = selection.filters, selection.visibility
    return [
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
        *_column_in(requests.c.producer, filters.producer),
        *_or_routed(db, _column_in(requests.c.owner, visibility.owner), visibility.routed_to),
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
    if filters.q:
        others.append(requests.c.search.contains(fold_for_search(filters.q), autoescape=True))
    return others


def _column_in(column: Column[Any], wanted: str | Sequence[str] | None) -> list[Indexed]:
    """One filter, or none if no value is wanted."""
    ranges = tuple(column == value for value in _listed(wanted))
    return [Indexed(or_(*ranges), ranges)] if ranges else []


def _term_in(term: Term, wanted: str | Sequence[str] | None) -> list[Indexed]:
    values = _listed(wanted)
    if not values:
        return []
    is_term = terms.c.term == term.value
    its_own = select(terms.c.request_seq).where(terms.c.request_seq == requests.c.seq, is_term)
    # Given EXISTS, PostgreSQL may first read every request that has the term.
    found = its_own.where(terms.c.value.in_(values)).limit(1).correlate(requests).scalar_subquery()
    ranges = tuple(and_(is_term, terms.c.value == value) for value in values)
    return [Indexed(found.is_not(None), ranges, terms.c.request_seq)]


def _or_routed(db: Connection, theirs: list[Indexed], reader: Sequence[str]) -> list[Indexed]:
    """Widen a reader's own requests by those that a route has put to them, if there are any."""
    if not theirs or not reader:
        return theirs
    (own,), (routed,) = theirs, _term_in(Term.ROUTED_TO, reader)
    # Most readers have none, and the OR would make every row of theirs slower to test.
    if db.execute(routed.seqs().limit(1)).first() is None:
        return theirs
    ranges = (*own.ranges, requests.c.seq.in_(routed.seqs()))
    return [Indexed(or_(own.test, routed.test), ranges)]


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
