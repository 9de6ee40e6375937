"""Counting a selection's requests, reading only as many as its narrowest filter holds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Select, func, select

from gateway.model.queue import Selection
from gateway.store.queue.columns import Term
from gateway.store.queue.conditions import halves_of
from gateway.store.queue.probing import narrowest
from gateway.store.schema import requests, terms


class Counts:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def total(self, selection: Selection) -> int:
        query = select(func.count()).select_from(requests)
        return sum(count for (count,) in self._rows(query, selection))

    def by_fields(self, fields: Sequence[str], selection: Selection) -> dict[str, Counter[str]]:
        """How many have each value of each of these fields, all counted in one pass."""
        columns = [requests.c[field] for field in fields]
        query = select(*columns, func.count()).group_by(*columns)
        counts: dict[str, Counter[str]] = {field: Counter() for field in fields}
        for *values, count in self._rows(query, selection):
            for field, value in zip(fields, values, strict=True):
                if value is not None:
                    counts[field][value] += count
        return counts

    def by_capability(self, selection: Selection) -> Counter[str]:
        query = select(terms.c.value, func.count()).join_from(terms, requests)
        query = query.where(terms.c.term == Term.CAPABILITY.value).group_by(terms.c.value)
        counts: Counter[str] = Counter()
        for capability, count in self._rows(query, selection):
            counts[capability] += count
        return counts

    def _rows(self, query: Select[*tuple[Any, ...]], selection: Selection) -> Iterator[Any]:
        for half in halves_of(self._db, selection):
            narrowed = query.where(half.test())
            if half.indexed:
                seqs = narrowest(self._db, half.indexed).seqs()
                narrowed = narrowed.where(requests.c.seq.in_(seqs))
            yield from self._db.execute(narrowed)
