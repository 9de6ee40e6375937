"""The queue: its page, deciding several requests at once, and the events that update it."""

import json
from dataclasses import replace
from functools import partial
from typing import Any

from fastapi import Response
from fastapi.sse import format_sse_event

from gateway.core.cards import lines
from gateway.core.context import AppContext
from gateway.core.http.replies import event_stream
from gateway.core.http.routing import position
from gateway.core.logic.access import check_access
from gateway.core.logic.bulk import LONGEST_LISTED_OPERATION, takes_bulk_verdicts, why_not_in_bulk
from gateway.core.reading import Published, follow_events, read_request, resume_from
from gateway.features.agents.reading import agent_names
from gateway.features.queue.model import Query
from gateway.features.queue.service import read_page
from gateway.flows.answer_in_bulk import answer_in_bulk
from gateway.frontends.inbox.answers import bulk_order_from
from gateway.frontends.inbox.first_request import first_command
from gateway.frontends.inbox.forms import Form
from gateway.frontends.inbox.listing import Listing
from gateway.frontends.inbox.site import Site, Visit
from gateway.infra.text.escaping import one_line, shorten
from gateway.model.actors import Actor
from gateway.model.errors import InvalidResponseError, NotFoundError
from gateway.model.events import PUBLISHED, SHOWN_LIVE
from gateway.model.requests import Request, Verb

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
            order = bulk_order_from(visit.form)
        except InvalidResponseError as error:
            return await _queue_page(site, ctx, visit, listing, error=error)
        result = await answer_in_bulk(ctx, actor, order)
        report = {
            "verdict": order.verdict,
            "decided": len(result.decided),
            "counted": [(it, await _headline(ctx, actor, it.hitl_id)) for it in result.counted],
            "skipped": [(it, await _headline(ctx, actor, it.hitl_id)) for it in result.skipped],
        }
        if result.decided or result.counted:
            visit = replace(visit, form=Form())  # so the page forgets the ticks and the note
        return await _queue_page(site, ctx, visit, listing, report=report)

    @site.private("GET /live")
    async def follow(visit: Visit) -> Response:
        request = visit.request
        resumed = request.headers.get("last-event-id") or request.query_params.get("after")
        after = position(resumed, "after")
        start = visit.position if after is None else await resume_from(ctx, after)
        followed = follow_events(ctx, partial(site.authenticate, request), start, SHOWN_LIVE)
        return event_stream(followed, _live_event, team_changed=_TEAM_CHANGED)


async def _queue_page(
    site: Site,
    ctx: AppContext,
    visit: Visit,
    listing: Listing,
    *,
    error: InvalidResponseError | None = None,
    report: dict[str, Any] | None = None,
) -> Response:
    """After a bulk verdict, `error` says why it was refused, or `report` says what it did."""
    actor, query = visit.actor, listing.query
    page = await read_page(ctx, actor, replace(query, facets=True))
    facets = page.facets or {}
    is_first_run = not page.items and not (await read_page(ctx, actor, Query(limit=1))).items
    selectable = [item for item in page.items if _is_selectable(item, actor)]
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
        selectable={item.id: why_not_in_bulk(item) for item in selectable},
        longest_operation=LONGEST_LISTED_OPERATION,
        first_command=first_command(ctx.config) if is_first_run else None,
        typed=visit.form,
        error=error,
        report=report,
    )


def _is_selectable(request: Request, actor: Actor) -> bool:
    return takes_bulk_verdicts(request) and check_access(request, actor, Verb.APPROVE) is None


async def _headline(ctx: AppContext, actor: Actor, request_id: str) -> str:
    try:
        return lines.headline(await read_request(ctx, actor, request_id), ctx.say)
    except NotFoundError:
        return request_id


def _live_event(published: Published) -> bytes:
    request, step = published.request, published.step.type
    title = shorten(one_line(request.payload.headline), 120)
    event = {"event": PUBLISHED.get(step, step), "id": request.id, "title": title}
    return format_sse_event(id=str(published.position), data_str=json.dumps(event))
