"""Reading the queue: a page with its facets, and statistics by day."""

from collections import Counter, defaultdict
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any

from gateway.core.context import AppContext
from gateway.core.logic.access import Refusal
from gateway.core.logic.views import reader_of, row_of
from gateway.core.reading import full_row
from gateway.core.sql.columns import Term
from gateway.core.sql.tables import Tables
from gateway.features.grants.sql import CapabilityRequests
from gateway.features.queue.logic import Cursors, span_of, span_of_days, visibility_of
from gateway.features.queue.model import (
    Day,
    Facets,
    Filters,
    Page,
    Query,
    Selection,
    Visibility,
)
from gateway.features.queue.sql import Counts, History, Pages
from gateway.model import clock
from gateway.model.actors import Actor
from gateway.model.errors import ForbiddenError
from gateway.model.requests import Request, Status
from gateway.model.views import FullRow, Row

_MOST_VALUES = 200  # of one facet
_CLOSING_HOURS = 24
_FACET_OF_FIELD = {
    "kind": "kind",
    "producer": "producer",
    "agent_id": "agent",
    "responder": "responder",
    "status": "status",
    "asked_by": "askedBy",
    "risk": "risk",
    "rule": "rule",
    "route": "route",
    "verdict": "verdict",
    "approved_by": "approvedBy",
}


async def read_page(ctx: AppContext, actor: Actor, query: Query) -> Page:
    return await ctx.read_list(actor, lambda tables: _page(ctx, tables, actor, query))


async def read_following(
    ctx: AppContext, actor: Actor, query: Query, request: Request
) -> Request | None:
    """The request that comes after this one in the query's list. After the last comes the first."""
    selection = selection_of(ctx, query.filters, visibility_of(actor))
    return await ctx.scan(
        actor, lambda tables: Pages(tables.db).following(selection, query.sort, request)
    )


async def read_page_of_rows(
    ctx: AppContext, actor: Actor, query: Query
) -> tuple[Page, list[Row | FullRow]]:
    """The page, and its items as callers see them, in the detail that the query asks for."""

    def read(tables: Tables) -> tuple[Page, list[Row | FullRow]]:
        page = _page(ctx, tables, actor, query)
        as_row = partial(full_row, tables) if query.full else row_of
        return page, [as_row(item, reader_of(actor)) for item in page.items]

    return await ctx.read_list(actor, read)


async def read_pending_ids(ctx: AppContext, actor: Actor, query: Query, most: int) -> list[str]:
    """Those of the query's requests that are pending now, on whichever of its pages."""
    if query.filters.status and Status.PENDING not in query.filters.status:
        return []
    pending = replace(query.filters, status=(Status.PENDING,))
    selection = selection_of(ctx, pending, visibility_of(actor))
    return await ctx.scan(actor, lambda tables: Pages(tables.db).ids(selection, query.sort, most))


async def statistics_by_day(ctx: AppContext, actor: Actor, days: int = 14) -> list[Day]:
    """The last days in the configured time zone, ending with today."""
    if visibility_of(actor) != Visibility():
        message = "Statistics cover every request, so only an owner can see them."
        raise ForbiddenError(message, Refusal.OWNER_ONLY)
    zone = ctx.config.timezone
    today = clock.now().astimezone(zone).date()
    dates = [today - timedelta(days=ago) for ago in reversed(range(days))]
    spans = [span_of_days(date, date, zone) for date in dates]

    def read(tables: Tables) -> list[Day]:
        history = History(tables.db)
        return [
            Day(date, opened, history.decided_in(span), history.median_answer_in(span))
            for date, span, opened in zip(dates, spans, history.opened_in(spans), strict=True)
        ]

    return await ctx.read_list(actor, read)


def _page(ctx: AppContext, tables: Tables, actor: Actor, query: Query) -> Page:
    selection = selection_of(ctx, query.filters, visibility_of(actor))
    cursors = Cursors(ctx.secret_key, bytes.fromhex(CapabilityRequests(tables.db).policy_digest()))
    after = cursors.read(query.sort, query.cursor) if query.cursor else None
    items, last = Pages(tables.db).read(selection, query.sort, after, query.limit)
    return Page(
        items=tuple(items),
        next_cursor=cursors.write(query.sort, last) if last else None,
        facets=_facets(tables, selection) if query.facets else None,
    )


def selection_of(ctx: AppContext, filters: Filters, visibility: Visibility) -> Selection:
    now = clock.now()
    return Selection(filters, visibility, now, span_of(filters.window, now, ctx.config.timezone))


def _facets(tables: Tables, selection: Selection) -> Facets:
    """Each is counted without its own filter, so it tells what another choice would give."""
    counts = Counts(tables.db)
    by_field = _count_by_fields(counts, selection)
    hours = selection.filters.closes_within_hours or _CLOSING_HOURS
    return {
        **{facet: _largest(by_field[field]) for field, facet in _FACET_OF_FIELD.items()},
        "tag": _largest(counts.by_term(Term.TAG, _with(selection, tag=()))),
        "capability": _largest(counts.by_term(Term.CAPABILITY, _with(selection, capability=None))),
        "stuck": {"true": counts.total(_with(selection, stuck=True))},
        "closing": {"true": counts.total(_with(selection, closes_within_hours=hours))},
    }


def _count_by_fields(counts: Counts, selection: Selection) -> dict[str, Counter[str]]:
    """Fields that are not filtered on count the same requests, so they share one pass."""
    passes: dict[Selection, list[str]] = defaultdict(list)
    for field in _FACET_OF_FIELD:
        passes[_with(selection, **{field: getattr(Filters(), field)})].append(field)
    by_field = {}
    for unfiltered, fields in passes.items():
        by_field.update(counts.by_fields(fields, unfiltered))
    return by_field


def _with(selection: Selection, **filters: Any) -> Selection:
    return replace(selection, filters=replace(selection.filters, **filters))


def _largest(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:_MOST_VALUES])
