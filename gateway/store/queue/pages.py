"""One page of the queue, at a cost that does not grow with the history behind it.

A page can be found in two ways. *Walk* an index that is in the sort's order, testing each row:
quick if matches are common. Or *gather* all that one filter's index holds, and sort that: quick
if they are few. SQLite cannot tell which applies, so both are tried within a growing reach.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Select,
    false,
    literal,
    literal_column,
    or_,
    select,
    true,
    tuple_,
    type_coerce,
)

from gateway.model.queue import Position, Selection, Sort
from gateway.model.requests import Request
from gateway.store.queue.conditions import Condition, Half, Indexed, halves_of
from gateway.store.queue.probing import narrow_within, reaches
from gateway.store.requests import SELECT_REQUESTS, request_from
from gateway.store.schema import requests

_KEYS: dict[Sort, ColumnElement[int]] = {
    Sort.EXPIRY: requests.c.expiry_order,
    Sort.RISK: requests.c.risk_order,
    Sort.DECIDED: type_coerce(requests.c.decided_at, BigInteger),
}
_ZERO = literal_column("0", BigInteger)
_DESCENDING = (Sort.NEWEST, Sort.DECIDED)
# A key's index carries the common filters' columns, so a step along it costs far less than a row.
_STEPS_FOR_A_ROW = 8
# Finding where a stride ends takes all its steps, even if the page is full after a few.
_LONGEST_STRIDE = 16_384


@dataclass(frozen=True, slots=True)
class _Order:
    """A sort as SQL. With no key, it is the order of creation alone."""

    key: ColumnElement[int] | None
    descending: bool
    seq: ColumnElement[int] = requests.c.seq

    def positions(self) -> Select[int, int]:
        columns = [self.seq] if self.key is None else [self.key, self.seq]
        ordering = [column.desc() if self.descending else column for column in columns]
        return select(columns[0].label("key"), self.seq).order_by(*ordering)

    def off_its_index(self) -> "_Order":
        """The same order, written so that the database will not walk the sort's own index."""
        key = None if self.key is None else self.key + _ZERO
        return _Order(key, self.descending, self.seq + _ZERO)

    def after(self, position: Position | None) -> Condition:
        if position is None:
            return true()
        here: ColumnElement[Any] = self.seq
        there: ColumnElement[Any] = literal(position.seq, BigInteger)
        if self.key is not None:
            here, there = tuple_(self.key, here), tuple_(literal(position.key, BigInteger), there)
        return here < there if self.descending else here > there


class Pages:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def read(
        self, selection: Selection, sort: Sort, after: Position | None, most: int
    ) -> tuple[list[Request], Position | None]:
        """The next requests and, if more follow, the position of the last."""
        order = _Order(_KEYS.get(sort), sort in _DESCENDING)
        found: set[Position] = set()
        for half in halves_of(self._db, selection):
            if not (half.pending and sort is Sort.DECIDED):
                found.update(_Search(self._db, half, order, after, most + 1).run())
        positions = sorted(found, reverse=order.descending)[:most]
        return self._requests_at(positions), positions[-1] if len(found) > most else None

    def _requests_at(self, positions: Sequence[Position]) -> list[Request]:
        seqs = [position.seq for position in positions]
        rows = self._db.execute(SELECT_REQUESTS.where(requests.c.seq.in_(seqs)))
        by_seq = {row.seq: request_from(row) for row in rows}
        return [by_seq[seq] for seq in seqs]


@dataclass(frozen=True, slots=True)
class _Search:
    """Finds positions among which are the first `most` of one half."""

    db: Connection
    half: Half
    order: _Order
    after: Position | None
    most: int

    def run(self) -> list[Position]:
        order, ranges = self._index_in_order()
        walks = [_Walk(self, order, stretch, self.after) for stretch in ranges]
        if not self.half.indexed or self._walks_its_only_filter:
            for walk in walks:
                walk.stride(None)
        for reach in reaches():
            if all(walk.done for walk in walks):
                break
            if narrow := self._worth_gathering(reach):
                return self._gather(narrow)
            for walk in walks:
                walk.go_on(reach if order.key is None else reach * _STEPS_FOR_A_ROW)
        return [position for walk in walks for position in walk.found]

    @property
    def _walks_its_only_filter(self) -> bool:
        """Then gathering could not read fewer rows."""
        only, *others = self.half.indexed
        return not others and only.in_seq_order and self.order.key is None

    def _worth_gathering(self, reach: int) -> Indexed | None:
        by_rows = [each for each in self.half.indexed if not each.holds_sort_keys]
        by_steps = [each for each in self.half.indexed if each.holds_sort_keys]
        if narrow := narrow_within(self.db, by_rows, reach):
            return narrow
        return narrow_within(self.db, by_steps, reach * _STEPS_FOR_A_ROW)

    def _gather(self, narrow: Indexed) -> list[Position]:
        order = self.order
        held: Condition = requests.c.seq.in_(narrow.seqs())
        if narrow.holds_sort_keys:
            order, held = order.off_its_index(), or_(*narrow.ranges)
        wanted = self.half.test(self.order.after(self.after))
        return _first(self.db, order.positions().where(held, wanted), self.most)

    def _index_in_order(self) -> tuple[_Order, Sequence[Condition]]:
        if self.order.key is _KEYS[Sort.DECIDED]:
            window = [each.test for each in self.half.indexed if not each.in_seq_order]
            return self.order, window or [requests.c.decided_at.is_not(None)]
        if self.order.key is not None:
            return self.order, [requests.c.pending == (true() if self.half.pending else false())]
        for each in self.half.indexed:
            if each.in_seq_order:
                return _Order(None, self.order.descending, each.seq), each.ranges
        return self.order, [true()]


@dataclass(slots=True)
class _Walk:
    """Along one stretch of an index, as far as it has come."""

    search: _Search
    order: _Order
    stretch: Condition
    passed: Position | None
    found: list[Position] = field(default_factory=list)
    done: bool = False

    def go_on(self, steps: int) -> None:
        while steps > 0 and not self.done:
            self.stride(min(steps, _LONGEST_STRIDE))
            steps -= _LONGEST_STRIDE

    def stride(self, steps: int | None) -> None:
        """With no number of steps, it goes on until it is done."""
        search, order = self.search, self.order
        ahead = order.positions().where(order.after(self.passed), self.stretch)
        edge = _first(search.db, ahead.offset(steps), 1) if steps else []
        if edge:
            self.passed = edge[0]
            ahead = ahead.where(~order.after(self.passed))
        if order.seq is not requests.c.seq:
            ahead = ahead.where(order.seq == requests.c.seq)
        missing = search.most - len(self.found)
        self.found += _first(search.db, ahead.where(search.half.test()), missing)
        self.done = not edge or len(self.found) == search.most


def _first(db: Connection, positions: Select[int, int], most: int) -> list[Position]:
    return [Position(*row) for row in db.execute(positions.limit(most))]
