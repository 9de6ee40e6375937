"""Counting a selection's requests: through its narrowest filter, or else along one index."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Column, Connection, Select, func, select, true
from sqlalchemy.sql import visitors

from gateway.model.queue import Selection
from gateway.store.queue.columns import Term
from gateway.store.queue.conditions import Half, Indexed, halves_of
from gateway.store.queue.probing import narrow_within, narrowest
from gateway.store.schema import TALLIED, requests, terms

_STEPS_FOR_A_ROW = 16  # along the index of tallies, in the time that it takes to fetch one row
_IN_THE_TALLIES = {requests.c[name] for name in TALLIED}
_IS_A_CAPABILITY = terms.c.term == Term.CAPABILITY.value
_HAS_A_CAPABILITY = Indexed(true(), (_IS_A_CAPABILITY,), terms.c.request_seq)


class Counts:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def total(self, selection: Selection) -> int:
        query = select(func.count()).select_from(requests)
        halves = halves_of(self._db, selection)
        return sum(count for half in halves for (count,) in self._gathered(query, half))

    def by_fields(self, fields: Sequence[str], selection: Selection) -> dict[str, Counter[str]]:
        """How many have each value of each of these fields, all counted in one pass."""
        # Groups that follow the index need no sorting, so the fields before these come too.
        grouped = TALLIED[: max(map(TALLIED.index, fields)) + 1]
        columns = [requests.c[field] for field in grouped]
        query = select(*columns, func.count()).group_by(*columns)
        counts: dict[str, Counter[str]] = {field: Counter() for field in fields}
        for half in halves_of(self._db, selection):
            count_in = self._tallied if self._suits_the_tallies(half) else self._gathered
            for *values, count in count_in(query, half):
                for field, value in zip(grouped, values, strict=True):
                    if value is not None and field in counts:
                        counts[field][value] += count
        return counts

    def by_capability(self, selection: Selection) -> Counter[str]:
        query = select(terms.c.value, func.count()).join_from(terms, requests)
        query = query.where(_IS_A_CAPABILITY).group_by(terms.c.value)
        counts: Counter[str] = Counter()
        for half in halves_of(self._db, selection):
            for capability, count in self._gathered(query, half, _HAS_A_CAPABILITY):
                counts[capability] += count
        return counts

    def _suits_the_tallies(self, half: Half) -> bool:
        """Whether that index alone can tell who passes, and no filter holds far fewer."""
        tested = {part for part in visitors.iterate(half.test()) if isinstance(part, Column)}
        if half.pending or not tested <= _IN_THE_TALLIES:
            return False
        first = self._db.scalar(select(func.min(requests.c.seq))) or 0
        last = self._db.scalar(select(func.max(requests.c.seq))) or 0
        return not narrow_within(self._db, half.indexed, (last - first) // _STEPS_FOR_A_ROW)

    def _tallied(self, query: Select[*tuple[Any, ...]], half: Half) -> Iterable[Any]:
        return self._db.execute(query.where(requests.c.decided_at.is_not(None), half.test()))

    def _gathered(
        self, query: Select[*tuple[Any, ...]], half: Half, *implied: Indexed
    ) -> Iterable[Any]:
        query = query.where(half.test())
        if half.indexed:
            seqs = narrowest(self._db, [*half.indexed, *implied]).seqs()
            query = query.where(requests.c.seq.in_(seqs))
        return self._db.execute(query)
