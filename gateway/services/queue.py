"""Reading the queue: a page of what an actor may read, and counts of the rest."""

from functools import partial

from gateway.model import clock
from gateway.model.actors import Actor
from gateway.model.queue import Filters, Page, Query, Selection, Sight
from gateway.model.rows import FullRow, Row
from gateway.rules.cursors import Cursors
from gateway.rules.sight import sight_of
from gateway.rules.views import reader_of, row_of
from gateway.rules.windows import span_of
from gateway.services.core import Core
from gateway.services.facets import facets_of
from gateway.services.reading import full_row
from gateway.store.tx import Tx


def selection_of(core: Core, filters: Filters, sight: Sight) -> Selection:
    now = clock.now()
    return Selection(filters, sight, now, span_of(filters.window, now, core.config.timezone))


class Queue:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def page(self, actor: Actor, query: Query) -> Page:
        return await self._core.store.read(lambda tx: self._page(tx, actor, query))

    async def rows(self, actor: Actor, query: Query) -> tuple[Page, list[Row | FullRow]]:
        """The page, and its items as callers see them, in the detail that the query asks for."""

        def read(tx: Tx) -> tuple[Page, list[Row | FullRow]]:
            page = self._page(tx, actor, query)
            as_row = partial(full_row, tx) if query.full else row_of
            return page, [as_row(item, reader_of(actor)) for item in page.items]

        return await self._core.store.read(read)

    def _page(self, tx: Tx, actor: Actor, query: Query) -> Page:
        core = self._core
        selection = selection_of(core, query.filters, sight_of(actor))
        cursors = Cursors(core.secret_key, bytes.fromhex(tx.capability_asks.policy_digest()))
        after = cursors.read(query.sort, query.cursor) if query.cursor else None
        items, last = tx.pages.read(selection, query.sort, after, query.limit)
        return Page(
            items=tuple(items),
            next_cursor=cursors.write(query.sort, last) if last else None,
            facets=facets_of(tx, selection) if query.facets else None,
        )
