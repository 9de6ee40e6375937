"""A selection as SQL conditions.

Pending and closed requests are looked for apart. Several filters apply to only one of the two,
and finding the few that are pending must not mean passing the many that are closed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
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

from gateway.model.queue import Selection
from gateway.model.requests import Status
from gateway.rules.search import fold
from gateway.store.queue.columns import Term, milliseconds
from gateway.store.queue.globs import glob_matches
from gateway.store.schema import requests, terms

Condition = ColumnElement[bool]

IS_PENDING = requests.c.status == Status.PENDING.value
_IS_STUCK = requests.c.stuck == literal_column("true")  # spelt as in its partial index


@dataclass(frozen=True, slots=True)
class Indexed:
    """A filter that has an index to find its requests by."""

    test: Condition  # whether a given request passes
    ranges: tuple[Condition, ...]  # the stretches of the index that hold those that do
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
    filters, sight = selection.filters, selection.sight
    return [
        *_column_in(requests.c.run_id, filters.run_id),
        *_column_in(requests.c.entity, filters.entity),
        *_column_in(requests.c.session_id, filters.session_id),
        *_column_in(requests.c.agent_id, filters.agent_id),
        *_term_in(Term.AGENT, sight.agent_id),
        *_term_in(Term.CAPABILITY, filters.capability),
        *_or_routed(db, _column_in(requests.c.addressee, sight.addressees), sight.routed_to),
        *_term_in(Term.TAG, filters.tag),
        *_column_in(requests.c.feature, filters.feature),
        *_column_in(requests.c.producer, filters.producer),
        *_or_routed(db, _column_in(requests.c.owner, sight.owner), sight.routed_to),
        *_column_in(requests.c.kind, filters.kind),
    ]


def _others_in_both(db: Connection, selection: Selection) -> list[Condition]:
    filters, others = selection.filters, []
    if filters.stuck is False:
        others.append(~_IS_STUCK)
    if selection.sight.sessions is not None:
        others.append(glob_matches(db, requests.c.session_id, selection.sight.sessions))
    if selection.sight.runs is not None:
        others.append(glob_matches(db, requests.c.run_id, selection.sight.runs))
    if filters.q:
        others.append(requests.c.search.contains(fold(filters.q), autoescape=True))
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


def _or_routed(db: Connection, theirs: list[Indexed], reader: str | None) -> list[Indexed]:
    """Widen a reader's own requests by those that a route has put to them, if there are any."""
    if not theirs or reader is None:
        return theirs
    (own,), (routed,) = theirs, _term_in(Term.ROUTED_TO, reader)
    if db.execute(routed.seqs().limit(1)).first() is None:
        return theirs
    ranges = (*own.ranges, requests.c.seq.in_(routed.seqs()))
    return [Indexed(or_(own.test, routed.test), ranges)]


def _listed(wanted: str | Sequence[str] | None) -> Sequence[str]:
    return (wanted,) if isinstance(wanted, str) else wanted or ()
