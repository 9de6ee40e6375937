"""The routes that open a request, read it and stream its events. A grant check may open one too."""

from functools import partial

from fastapi import Request, Response
from fastapi.sse import format_sse_event
from pydantic_core import to_json

from gateway.core.context import AppContext
from gateway.core.http.bodies import read_body
from gateway.core.http.openapi import Typed
from gateway.core.http.replies import EVENT_STREAM_TYPE, event_stream, reply
from gateway.core.http.routing import Api, idempotency_key, path_id, position, wait_seconds
from gateway.core.logic.views import row_of
from gateway.core.reading import read_full_row, wait_for_outcome
from gateway.core.streaming import Published, follow_events, resume_from
from gateway.features.comments.api import comments_seen
from gateway.features.comments.logic import has_more_comments
from gateway.flows.check_grant import check_capability
from gateway.flows.open_request import open_request
from gateway.model.actors import Actor
from gateway.model.asks import Ask
from gateway.model.events import PUBLISHED
from gateway.model.grants import Check, Checked
from gateway.model.views import FullRow, Row

# JSON allows these raw, but some clients split a stream's lines at them.
_LINE_BREAKS = {ord(it): f"\\u{ord(it):04x}" for it in "\x85\u2028\u2029"}


def add_request_routes(api: Api, ctx: AppContext) -> None:
    @api.route(
        "POST /v1/requests",
        body=Ask,
        returns=Row,
        status=201,
        also={200: "It was stored before, under this Idempotency-Key"},
        headers={"Idempotency-Key": "A repeat returns the same request, with status 200."},
    )
    async def create_request(request: Request, actor: Actor) -> Response:
        """Store a request, and send its card."""
        ask = await read_body(request, Ask)
        opened = await open_request(ctx, actor, ask, idempotency_key(request))
        return reply(row_of(opened.request), 201 if opened.created else 200)

    @api.route(
        "GET /v1/requests/{id}",
        returns=FullRow,
        query={
            "wait": Typed(
                "Seconds, up to 300, to wait for it to close or turn undeliverable.", "number"
            ),
            "comments": Typed("The wait also ends once it has more comments than this.", "integer"),
        },
    )
    async def read_request(request: Request, actor: Actor) -> Response:
        """The request, with its delivery state and timeline."""
        has_news = partial(has_more_comments, comments_seen(request))
        if seconds := wait_seconds(request):
            return reply(await wait_for_outcome(ctx, actor, path_id(request), seconds, has_news))
        return reply(await read_full_row(ctx, actor, path_id(request)))


def add_grant_check_route(api: Api, ctx: AppContext) -> None:
    # Agents call this often, so it loads only the grant that it needs, not all of the caller's.
    @api.route("POST /v1/grants/check", body=Check, returns=Checked, with_grants=False)
    async def check_grant(request: Request, actor: Actor) -> Response:
        """Whether a capability may be used now. A yes that rests on a grant spends one call."""
        return reply(await check_capability(ctx, actor, await read_body(request, Check)))


def add_event_routes(api: Api, ctx: AppContext) -> None:
    @api.route(
        "GET /v1/events",
        returns=EVENT_STREAM_TYPE,
        headers={"Last-Event-ID": "Resume after this event. Without it, start from now."},
    )
    async def stream_events(request: Request, actor: Actor) -> Response:
        """The events of every request that the caller may read."""
        resumed = position(request.headers.get("last-event-id"), "Last-Event-ID")
        start = await resume_from(ctx, resumed)
        authenticate = partial(api.authenticate, request)
        followed = follow_events(ctx, authenticate, start, PUBLISHED, _whole_event)
        return event_stream(followed, first_id=start)


def _whole_event(published: Published) -> bytes:
    event = published.event
    data = to_json(event.body).decode().translate(_LINE_BREAKS)
    return format_sse_event(id=str(published.position), event=event.name, data_str=data)
