"""The stream that tells an open page to read itself again."""

import json
from collections.abc import AsyncIterator
from functools import partial

from fastapi import Response
from fastapi.responses import StreamingResponse

from gateway.api.params import position
from gateway.inbox.site import Site, Visit
from gateway.services.core import Core
from gateway.services.events import Events, Published
from gateway.text.visible import one_line, shorten


def add_live_route(site: Site, core: Core) -> None:
    events = Events(core)

    @site.private("GET /live")
    async def follow(visit: Visit) -> Response:
        request = visit.request
        resumed = request.headers.get("last-event-id") or request.query_params.get("after")
        after = position(resumed, "after")
        start = visit.position if after is None else await events.resume_from(after)

        async def frames() -> AsyncIterator[str]:
            yield "retry: 1000\n\n"
            async for published in events.follow(partial(site.authenticate, request), start):
                yield _frame(published) if published else ": still here\n\n"

        unbuffered = {"X-Accel-Buffering": "no"}
        return StreamingResponse(frames(), headers=unbuffered, media_type="text/event-stream")


def _frame(published: Published) -> str:
    body = published.event.body
    title = shorten(one_line(body.get("title", "")), 120)
    news = {"event": published.event.name, "id": body["hitlId"], "title": title}
    return f"id: {published.position}\ndata: {json.dumps(news)}\n\n"
