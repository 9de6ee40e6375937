"""The queue's queries: pages, counts and history.

A page's cost does not grow with the history behind it. It can be found in two ways. *Scan* an index
that is in the sort's order, testing each row: that is quick if matches are common. Or *gather* all
that one filter's index holds, and sort it: that is quick if matches are few. Both are tried on a
growing number of rows, because SQLite cannot tell which applies, even after ANALYZE. Given one
plain query, either database reads much of the history for some pages.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from statistics import mean
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    Connection,
    Select,
    case,
    delete,
    exists,
    false,
    func,
    literal,
    literal_column,
    or_,
    select,
    true,
    tuple_,
    type_coerce,
    update,
)
from sqlalchemy.sql import visitors

from gateway.core.sql.columns import Term
from gateway.core.sql.requests import SELECT_REQUESTS, first_that_fill, request_from
from gateway.features.queue.askers import askers_of
from gateway.features.queue.model import Position, Selection, Sort, TimeSpan
from gateway.features.queue.sql_filters import (
    EVERY_PENDING,
    IS_PENDING,
    Condition,
    Half,
    Indexed,
    Range,
    halves_of,
    having_any,
    narrow_within,
    narrowest,
    reaches,
)
from gateway.infra.db.schema import TALLIED, outbox, requests, terms
from gateway.infra.db.statements import lock_name
from gateway.model.requests import Request, Rules, Status
from gateway.model.responses import APPROVING, AUTOMATIC_RESPONDERS, Verdict

_SORT_KEYS: dict[Sort, ColumnElement[int]] = {
    Sort.EXPIRY: requests.c.expiry_order,
    Sort.RISK: requests.c.risk_order,
    Sort.DECIDED: type_coerce(requests.c.decided_at, BigInteger),
}
_ZERO = literal_column("0", BigInteger)
_DESCENDING = (Sort.NEWEST, Sort.DECIDED)
# A key's index carries the common filters' columns, so a step along it costs far less than a row.
_STEPS_FOR_A_ROW = 8
# Finding where a batch ends takes all its steps, even if the page is full after a few.
_LARGEST_BATCH = 16_384
_PAGE_CHARACTERS = 2_000_000

# How many steps along the index of tallies take as long as fetching one row.
_COUNTING_STEPS_FOR_A_ROW = 16
# Of the tallied columns that a field is counted from, where that is not just its own.
_LAST_COLUMN_OF = {"approved_by": "decided_by", "asked_by": "owner"}
_IN_THE_TALLIES = {requests.c[name] for name in TALLIED}

_created, _decided = requests.c.created_at, requests.c.decided_at
_WAITED_MS = type_coerce(_decided, BigInteger) - type_coerce(_created, BigInteger)
_HAS_JOBS = exists().where(outbox.c.request_id == requests.c.id, outbox.c.due_at.is_not(None))


@dataclass(frozen=True, slots=True)
class _Order:
    """A sort as SQL. With no key, it is the order of creation alone."""

    sort: Sort
    seq: ColumnElement[int] = requests.c.seq

    @property
    def key(self) -> ColumnElement[int] | None:
        return _SORT_KEYS.get(self.sort)

    @property
    def descending(self) -> bool:
        return self.sort in _DESCENDING

    def positions(self) -> Select[int, int]:
        columns = [self.seq] if self.key is None else [self.key, self.seq]
        ordering = [column.desc() if self.descending else column for column in columns]
        return select(columns[0].label("key"), self.seq).order_by(*ordering)

    def off_its_index(self) -> "_Order":
        """The same order, written so that PostgreSQL will not scan all requests by their seq."""
        return replace(self, seq=self.seq + _ZERO)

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
        """The next requests, fewer if they are large, and if more follow, the last's position."""
        found = self._positions(selection, sort, after, most + 1)
        rows = first_that_fill(self._rows_at(found[:most], SELECT_REQUESTS), _PAGE_CHARACTERS)
        last = found[len(rows) - 1] if len(found) > len(rows) else None
        return list(map(request_from, rows)), last

    def following(self, selection: Selection, sort: Sort, request: Request) -> Request | None:
        """The next in this sort, or else the first. `request` itself need not be selected."""
        its_place = _Order(sort).positions().where(requests.c.id == request.id)
        place = next(iter(_first(self._db, its_place, 1)), None)  # it may just have been deleted
        found = self.read(selection, sort, place, 1)[0] or self.read(selection, sort, None, 1)[0]
        return next((other for other in found if other.id != request.id), None)

    def ids(self, selection: Selection, sort: Sort, most: int) -> list[str]:
        found = self._positions(selection, sort, None, most)
        return [row.id for row in self._rows_at(found, select(requests.c.seq, requests.c.id))]

    def _positions(
        self, selection: Selection, sort: Sort, after: Position | None, most: int
    ) -> list[Position]:
        order = _Order(sort)
        found: set[Position] = set()
        for half in halves_of(self._db, selection):
            if not (half.pending and sort is Sort.DECIDED):
                found.update(_Search(self._db, half, order, after, most).run())
        return sorted(found, reverse=order.descending)[:most]

    def _rows_at(self, positions: Sequence[Position], query: Select[*tuple[Any, ...]]) -> list[Any]:
        seqs = [position.seq for position in positions]
        by_seq = {row.seq: row for row in self._db.execute(query.where(requests.c.seq.in_(seqs)))}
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
        order = self.order
        scans = [
            _Scan(self, replace(order, seq=each.seq), each.holds, self.after)
            for each in self._ranges_in_order()
        ]
        if not self.half.indexed or self._scans_its_only_filter:
            for scan in scans:
                scan.read_batch(None)
        for reach in reaches():
            if all(scan.done for scan in scans):
                break
            if narrow := self._worth_gathering(reach):
                return self._gather(narrow)
            for scan in scans:
                scan.advance(reach if order.key is None else reach * _STEPS_FOR_A_ROW)
        return [position for scan in scans for position in scan.found]

    @property
    def _scans_its_only_filter(self) -> bool:
        """Then gathering could not read fewer rows, and trying it would only slow a search."""
        only, *others = self.half.indexed
        return not others and only.sorted_by is None and self.order.key is None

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
            order, held = order.off_its_index(), or_(*(each.holds for each in narrow.ranges))
        wanted = self.half.test(self.order.after(self.after))
        return _first(self.db, order.positions().where(held, wanted), self.most)

    def _ranges_in_order(self) -> Sequence[Range]:
        """The ranges to scan, each by itself: the database would sort an OR of them in full."""
        sort = None if self.order.key is None else self.order.sort
        # A filter whose own index is in this order skips all that comes before its requests.
        for each in self.half.indexed:
            if each.sorted_by is sort:
                return each.ranges
        if sort is None:
            return [Range(true())]
        if sort is Sort.DECIDED:
            return [Range(requests.c.decided_at.is_not(None))]
        return [Range(requests.c.pending == (true() if self.half.pending else false()))]


@dataclass(slots=True)
class _Scan:
    """A scan of one range of an index, which can be stopped and resumed."""

    search: _Search
    order: _Order
    index_range: Condition
    passed: Position | None
    found: list[Position] = field(default_factory=list)
    done: bool = False

    def advance(self, steps: int) -> None:
        while steps > 0 and not self.done:
            self.read_batch(min(steps, _LARGEST_BATCH))
            steps -= _LARGEST_BATCH

    def read_batch(self, steps: int | None) -> None:
        """With no number of steps, it goes on until it is done."""
        search, order = self.search, self.order
        ahead = order.positions().where(order.after(self.passed), self.index_range)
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


class Counts:
    """Counts a selection through its narrowest filter, or else along the index of tallies.

    The choice is made here because SQLite, left to choose, reads every row of a broad filter.
    """

    def __init__(self, db: Connection) -> None:
        self._db = db

    def total(self, selection: Selection) -> int:
        query = select(func.count()).select_from(requests)
        halves = halves_of(self._db, selection)
        return sum(count for half in halves for (count,) in self._by_gathering(query, half))

    def by_fields(self, fields: Sequence[str], selection: Selection) -> dict[str, Counter[str]]:
        """How many have each value of each of these fields of `Filters`, counted in one pass."""
        # Groups that follow the index need no sorting, so the fields before these come too.
        last = max(TALLIED.index(_LAST_COLUMN_OF.get(it, it)) for it in fields)
        columns = [requests.c[name] for name in TALLIED[: last + 1]]
        query = select(*columns, func.count().label("total")).group_by(*columns)
        counts: dict[str, Counter[str]] = {name: Counter() for name in fields}
        for half in halves_of(self._db, selection):
            count_in = self._along_tallies if self._suits_the_tallies(half) else self._by_gathering
            for row in count_in(query, half):
                group = row._asdict()
                for name in fields:
                    for value in _values_of(name, group):
                        counts[name][value] += group["total"]
        if "approved_by" in fields:
            counts["approved_by"] += self.by_term(Term.EARLIER_APPROVER, selection)
        return counts

    def by_term(self, term: Term, selection: Selection) -> Counter[str]:
        """How many have each value of a term."""
        counts: Counter[str] = Counter()
        for half in halves_of(self._db, selection):
            if half.is_all_that_closed:
                # The index of terms counts all requests with no row read, and few are pending.
                counts += self._of_every_request(term) - self._by_term_in(term, EVERY_PENDING)
            else:
                counts += self._by_term_in(term, half)
        return counts

    def _of_every_request(self, term: Term) -> Counter[str]:
        query = select(terms.c.value, func.count()).where(terms.c.term == term.value)
        return Counter(dict(self._db.execute(query.group_by(terms.c.value)).all()))

    def _by_term_in(self, term: Term, half: Half) -> Counter[str]:
        # The outer join keeps SQLite from starting at the terms, and reading those of all history.
        its_own = (terms.c.request_seq == requests.c.seq) & (terms.c.term == term.value)
        query = select(terms.c.value, func.count()).outerjoin_from(requests, terms, its_own)
        narrowed = replace(half, indexed=[*half.indexed, having_any(term)])
        groups = self._by_gathering(query.group_by(terms.c.value), narrowed)
        return Counter({value: count for value, count in groups if value is not None})

    def _suits_the_tallies(self, half: Half) -> bool:
        """Whether that index alone can tell which requests pass, and no filter holds far fewer."""
        tested = {part for part in visitors.iterate(half.test()) if isinstance(part, Column)}
        if half.pending or not tested <= _IN_THE_TALLIES:
            return False
        first = self._db.scalar(select(func.min(requests.c.seq))) or 0
        last = self._db.scalar(select(func.max(requests.c.seq))) or 0
        return not narrow_within(
            self._db, half.indexed, (last - first) // _COUNTING_STEPS_FOR_A_ROW
        )

    def _along_tallies(self, query: Select[*tuple[Any, ...]], half: Half) -> Iterable[Any]:
        return self._db.execute(query.where(requests.c.decided_at.is_not(None), half.test()))

    def _by_gathering(self, query: Select[*tuple[Any, ...]], half: Half) -> Iterable[Any]:
        query = query.where(half.test())
        if half.indexed:
            seqs = narrowest(self._db, half.indexed).seqs()
            query = query.where(requests.c.seq.in_(seqs))
        return self._db.execute(query)


def _values_of(name: str, group: dict[str, Any]) -> Iterable[str]:
    """The values of this field of `Filters` that find a group of tallied requests."""
    if name == "asked_by":
        return askers_of(group["asked_by"], group["owner"])
    if name == "approved_by":
        in_person = group["verdict"] in APPROVING and group["responder"] not in AUTOMATIC_RESPONDERS
        value = group["decided_by"] if in_person else None
    else:
        value = group[name]
    return () if value is None else (value,)


class History:
    """Requests by when they opened and closed: for statistics, and for retention."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def opened_in(self, spans: Sequence[TimeSpan]) -> list[int]:
        """A count for each span. They follow one another with no gap."""
        start = spans[0].start
        place = case(*((_created < span.end, n) for n, span in enumerate(spans))).label("place")
        # Opening times need no index: what opened since then is pending, or closed since then.
        opened = (IS_PENDING | (_decided >= start), _created >= start)
        query = select(place, func.count()).where(*opened).group_by("place")
        counts = dict(self._db.execute(query).all())
        return [counts.get(n, 0) for n in range(len(spans))]

    def decided_in(self, span: TimeSpan) -> int:
        return self._db.scalar(select(func.count()).where(*_decided_in(span))) or 0

    def median_answer_in(self, span: TimeSpan) -> timedelta | None:
        """What grants and best judgment answer takes no time, so it is left out."""
        # The CASE keeps SQLite on the index of closing times, and off that of statuses.
        answerer = case((requests.c.status == Status.ANSWERED.value, requests.c.responder))
        answered = (*_decided_in(span), answerer.not_in([it.value for it in AUTOMATIC_RESPONDERS]))
        count = self._db.scalar(select(func.count()).where(*answered))
        if not count:
            return None
        waits = select(_WAITED_MS).where(*answered).order_by(_WAITED_MS)
        middle = self._db.scalars(waits.offset((count - 1) // 2).limit(2 - count % 2))
        return timedelta(milliseconds=mean(middle))

    def closed_with_text_since(self, start: datetime, most: int) -> list[str]:
        """The ids of those that typed text may have closed, the newest first."""
        is_reply = requests.c.closure.contains(f'"verdict":"{Verdict.REPLIED.value}"')
        has_text = requests.c.closure.contains('"text":"')
        query = select(requests.c.id).where(_decided >= start, is_reply | has_text)
        return list(self._db.scalars(query.order_by(_decided.desc()).limit(most)))

    def due_for_deletion(self, closed_before: datetime, now: datetime, most: int) -> list[str]:
        lock_name(self._db, "prune")
        old = select(requests.c.id).where(_decided < closed_before, ~_HAS_JOBS)
        unseen = old.where(requests.c.kept_until.is_(None)).order_by(_decided)
        ids = list(self._db.scalars(unseen.limit(most)))
        no_longer_kept = old.where(requests.c.kept_until <= now).order_by(requests.c.kept_until)
        return [*ids, *self._db.scalars(no_longer_kept.limit(most - len(ids)))]

    def lock_for_deletion(self, ids: Sequence[str]) -> list[str]:
        """Someone may be replaying a job that was given up. Wait for them, then look again."""
        self._db.execute(select(outbox.c.seq).where(outbox.c.request_id.in_(ids)).with_for_update())
        named = select(requests.c.id).where(requests.c.id.in_(ids))
        self._db.execute(named.with_for_update())
        return list(self._db.scalars(named.where(~_HAS_JOBS)))

    def closings(self, ids: Iterable[str]) -> list[tuple[str, datetime, Rules]]:
        query = select(requests.c.id, _decided, requests.c.rules).where(requests.c.id.in_(ids))
        rows = self._db.execute(query)
        return [(row.id, row.decided_at, Rules.from_stored(row.rules)) for row in rows]

    def keep_until(self, request_id: str, until: datetime) -> None:
        self._db.execute(
            update(requests).where(requests.c.id == request_id).values(kept_until=until)
        )

    def delete(self, ids: Sequence[str]) -> None:
        """With all their rows."""
        self._db.execute(delete(requests).where(requests.c.id.in_(ids)))


def _decided_in(span: TimeSpan) -> tuple[Condition, Condition]:
    return _decided >= span.start, _decided < span.end
