"""Counting a selection's requests, reading only as many as its narrowest filter holds."""

from collections import Counter
from collections.abc import Iterator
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

    def by(self, field: str, selection: Selection) -> Counter[str]:
        """How many have each value of a field of `Filters`."""
        if field == "capability":
            value = terms.c.value
            query = select(value, func.count()).join_from(terms, requests)
            query = query.where(terms.c.term == Term.CAPABILITY.value)
        else:
            value = requests.c[field]
            query = select(value, func.count()).where(value.is_not(None))
        counts: Counter[str] = Counter()
        for name, count in self._rows(query.group_by(value), selection):
            counts[name] += count
        return counts

    def _rows(self, query: Select[*tuple[Any, ...]], selection: Selection) -> Iterator[Any]:
        for half in halves_of(self._db, selection):
            narrowed = query.where(half.test())
            if half.indexed:
                seqs = narrowest(self._db, half.indexed).seqs()
                narrowed = narrowed.where(requests.c.seq.in_(seqs))
            yield from self._db.execute(narrowed)
