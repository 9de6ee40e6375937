"""Events as a server-sent stream."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from gateway.api.params import position
from gateway.api.routing import Api
from gateway.model.actors import Actor
from gateway.services.core import Core
from gateway.services.events import Events

_MEDIA_TYPE = "text/event-stream"
_UNBUFFERED = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}


def add_event_routes(api: Api, core: Core) -> None:
    @api.route(
        "GET /v1/events",
        returns=_MEDIA_TYPE,
        headers={"Last-Event-ID": "Resume after this event. Without it, start from now."},
    )
    async def stream_events(request: Request, actor: Actor) -> Response:
        """The events of every request that the caller may read."""
        return await event_stream(request, Events(core), lambda: api.authenticate(request))


async def event_stream(
    request: Request, events: Events, authenticate: Callable[[], Awaitable[Actor]]
) -> Response:
    resumed = position(request.headers.get("last-event-id"), "Last-Event-ID")
    start = await events.resume_from(resumed)

    async def frames() -> AsyncIterator[str]:
        # An id with no data is no event, but lets a client that is cut off early resume from here.
        yield f"retry: 1000\nid: {start}\n\n"
        async for published in events.follow(authenticate, start):
            if published is None:
                yield ": still here\n\n"
                continue
            name, data = published.event.name, json.dumps(published.event.body)
            yield f"id: {published.position}\nevent: {name}\ndata: {data}\n\n"

    return StreamingResponse(frames(), headers=_UNBUFFERED, media_type=_MEDIA_TYPE)
