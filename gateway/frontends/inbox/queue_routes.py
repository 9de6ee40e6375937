"""The queue: its page, bulk decisions, its export, and the events that update it."""

import json
from dataclasses import replace
from functools import partial

from fastapi import Response
from fastapi.responses import StreamingResponse
from fastapi.sse import format_sse_event

from gateway.core.context import AppContext
from gateway.core.http.replies import event_stream
from gateway.core.http.routing import position
from gateway.core.logic.bulk import LONGEST_LISTED_OPERATION
from gateway.core.streaming import Published, follow_events, resume_from
from gateway.features.agents.reading import agent_names
from gateway.features.queue.export import FORMATS, export
from gateway.features.queue.model import Query
from gateway.features.queue.service import read_page, read_pending_ids
from gateway.flows.answer_in_bulk import answer_in_bulk
from gateway.frontends.inbox.first_request import first_command
from gateway.frontends.inbox.forms import Form
from gateway.frontends.inbox.listing import Listing
from gateway.frontends.inbox.selection import (
    MOST_MATCHING,
    Report,
    order_from,
    report_of,
    selectable,
)
from gateway.frontends.inbox.site import Site, Visit
from gateway.infra.text.escaping import one_line, shorten
from gateway.model import clock
from gateway.model.errors import InvalidInputError, InvalidResponseError
from gateway.model.events import PUBLISHED, SHOWN_LIVE

_TEAM_CHANGED = format_sse_event(data_str=json.dumps({"event": "team_changed"}))


def add_queue_routes(site: Site, ctx: AppContext) -> None:
    @site.private("GET /")
    async def show(visit: Visit) -> Response:
        if only_request := visit.actor.only_request:
            return site.redirect(f"/requests/{only_request}")
        return await _queue_page(site, ctx, visit, Listing.read(visit.request.url.query))

    @site.private("POST /bulk")
    async def decide(visit: Visit) -> Response:
        actor, listing = visit.actor, Listing.carried_in(visit.request.query_params)
        try:
            order = order_from(visit.form)
        except InvalidResponseError as error:
            return await _queue_page(site, ctx, visit, listing, error=error)
        result = await answer_in_bulk(ctx, actor, order)
        report = await report_of(ctx, actor, order, result)
        if result.decided or result.counted:
            visit = replace(visit, form=Form())  # so the page forgets the ticks and the note
        return await _queue_page(site, ctx, visit, listing, report=report)

    @site.private("GET /export")
    async def download(visit: Visit) -> Response:
        listing = Listing.read(visit.request.url.query)
        suffix = listing.value("format") or "csv"
        if suffix not in FORMATS:
            raise InvalidInputError(f"format must be one of: {', '.join(FORMATS)}.", param="format")
        pieces = export(ctx, listing.without("format").query, FORMATS[suffix], visit.actor)
        today = clock.now().astimezone(ctx.config.timezone).date()
        headers = {"Content-Disposition": f'attachment; filename="requests-{today}.{suffix}"'}
        return StreamingResponse(pieces, headers=headers, media_type=FORMATS[suffix].media_type)

    @site.private("GET /live")
    async def follow(visit: Visit) -> Response:
        request = visit.request
        resumed = request.headers.get("last-event-id") or request.query_params.get("after")
        after = position(resumed, "after")
        start = visit.position if after is None else await resume_from(ctx, after)
        authenticate = partial(site.authenticate, request)
        followed = follow_events(ctx, authenticate, start, SHOWN_LIVE, _live_event)
        return event_stream(followed, team_changed=_TEAM_CHANGED)


async def _queue_page(
    site: Site,
    ctx: AppContext,
    visit: Visit,
    listing: Listing,
    *,
    error: InvalidResponseError | None = None,
    report: Report | None = None,
) -> Response:
    """After a bulk verdict, `error` says why it was refused, or `report` says what it did."""
    actor, query = visit.actor, listing.query
    page = await read_page(ctx, actor, replace(query, facets=True))
    facets = page.facets or {}
    is_first_run = not page.items and not (await read_page(ctx, actor, Query(limit=1))).items
    has_other_pages = page.next_cursor or query.cursor
    # One more than can be selected, by which the page knows that there are more.
    matching = (
        await read_pending_ids(ctx, actor, query, MOST_MATCHING + 1) if has_other_pages else []
    )
    return site.page(
        "queue/page.html",
        visit,
        error.status if error else 200,
        here=listing.path,
        listing=listing,
        sort=query.sort,
        page=page,
        facets=facets,
        agent_names=await agent_names(ctx, facets["agent"]),
        selectable=selectable(page.items, actor, ctx.say),
        matching=matching,
        most_matching=MOST_MATCHING,
        longest_operation=LONGEST_LISTED_OPERATION,
        first_command=first_command(ctx.config) if is_first_run else None,
        typed=visit.form,
        error=error,
        report=report,
    )


def _live_event(published: Published) -> bytes:
    request, step = published.request, published.step.type
    title = shorten(one_line(request.payload.headline), 120)
    event = {"event": PUBLISHED.get(step, step), "id": request.id, "title": title}
    return format_sse_event(id=str(published.position), data_str=json.dumps(event))
