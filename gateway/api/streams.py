"""Server-sent events: what the API's stream and the inbox's have in common."""

from collections.abc import AsyncIterator, Callable

from fastapi import Response
from fastapi.responses import StreamingResponse

from gateway.services.events import Published

MEDIA_TYPE = "text/event-stream"
_UNBUFFERED = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
_RECONNECT_MS = 1000


def event_stream(
    followed: AsyncIterator[Published | None],
    describe: Callable[[Published], str],
    *,
    first_id: int | None = None,
) -> Response:
    """`followed` is from `Events.follow`. `describe` gives an event's lines, but for its id."""

    async def frames() -> AsyncIterator[str]:
        # An id with no data is no event, but lets a client that is cut off early resume from it.
        resume = "" if first_id is None else f"id: {first_id}\n"
        yield f"retry: {_RECONNECT_MS}\n{resume}\n"
        async for published in followed:
            if published is None:
                yield ": still here\n\n"
            else:
                yield f"id: {published.position}\n{describe(published)}\n\n"

    return streamed(frames())


def streamed(frames: AsyncIterator[str]) -> Response:
    return StreamingResponse(frames, headers=_UNBUFFERED, media_type=MEDIA_TYPE)
