"""Every request that passes some filters, with its timeline, a batch at a time."""

from collections.abc import AsyncIterator
from functools import partial

from gateway.model.queue import Filters, Position, Sight, Sort
from gateway.model.rows import FullRow
from gateway.rules.sharing import shareable
from gateway.services.core import Core
from gateway.services.queue import selection_of
from gateway.services.reading import full_row
from gateway.store.tx import Tx

BATCH = 200


class Export:
    """For the operator, who can read the database anyway: it checks no access."""

    def __init__(self, core: Core, filters: Filters, sort: Sort, shared: bool = False) -> None:
        self._core = core
        self._sort = sort
        self._shared = shared
        # Made once, so that `today` stays the same day however long the export takes.
        self._selection = selection_of(core, filters, Sight())

    async def rows(self) -> AsyncIterator[FullRow]:
        """No transaction stays open between batches, however slowly the rows are taken."""
        after = None
        while True:
            rows, after = await self._core.store.read(partial(self._batch, after))
            for row in rows:
                yield row
            if after is None:
                return

    def _batch(self, after: Position | None, tx: Tx) -> tuple[list[FullRow], Position | None]:
        requests, last = tx.pages.read(self._selection, self._sort, after, BATCH)
        owner = self._core.config.primary_owner
        rows = [full_row(tx, request, owner) for request in requests]
        if self._shared:
            rows = [shareable(row) for row in rows]
        return rows, last
