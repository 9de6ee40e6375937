"""What a route sends back: JSON, an error, or a stream of server-sent events."""

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from fastapi.sse import format_sse_event
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from gateway.core.streaming import Lull
from gateway.model.errors import SaysoError, UnavailableError, mark_with_request
from gateway.model.json_model import JsonModel
from gateway.model.tokens import REQUEST_ID_PREFIX

FAILED = "The gateway failed. Its log has the cause."

_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}

EVENT_STREAM_TYPE = "text/event-stream"
KEEP_ALIVE = format_sse_event(comment="still here")
_UNBUFFERED = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
_RECONNECT_MS = 1000
_PIECE_BYTES = 64 * 1024
CLOSES_IF_STALLED = "sayso.closes_if_stalled"  # a key in the ASGI scope, for the server


class ErrorFields(JsonModel):
    type: str
    code: str
    message: str
    param: str | None = None
    detail: dict[str, Any] | None = None


class ErrorBody(JsonModel):
    error: ErrorFields


def reply(body: JsonModel, status: int = 200) -> Response:
    return Response(body.model_dump_json(), status, _HEADERS.get(status), "application/json")


def error_body(error: SaysoError) -> ErrorBody:
    detail = dict(error.detail) if error.detail else None
    return _body(error.status, error.code, error.message, param=error.param, detail=detail)


async def error_reply(request: Request, error: Exception) -> Response:
    if isinstance(error, SaysoError):
        return reply(error_body(error), error.status)
    if isinstance(error, HTTPException) and error.status_code in (404, 405):
        code = "not_found" if error.status_code == 404 else "method_not_allowed"
        message = f"There is no route {request.method} {request.url.path}. See /openapi.json."
        return _error(error.status_code, code, message)
    if isinstance(error, HTTPException):
        return _error(error.status_code, "invalid_input", error.detail)
    mark_with_request(error, _request_named_in(request))  # the server logs it next
    return _error(500, SaysoError.code, FAILED)


def event_stream(
    followed: AsyncIterator[bytes | Lull],
    *,
    first_id: int | None = None,
    team_changed: bytes = KEEP_ALIVE,
) -> Response:
    """`followed` is from `follow_events`."""
    lulls = {Lull.HEARTBEAT: KEEP_ALIVE, Lull.TEAM_CHANGED: team_changed}

    async def frames() -> AsyncIterator[bytes]:
        # An id with no data is no event, but lets a client that is cut off early resume from it.
        yield format_sse_event(id=None if first_id is None else str(first_id), retry=_RECONNECT_MS)
        with suppress(UnavailableError):  # the client resumes once the database is back
            async for item in followed:
                yield lulls[item] if isinstance(item, Lull) else item

    return streamed(frames())


def streamed(frames: AsyncIterator[bytes]) -> Response:
    return _EventStream(_in_pieces(frames), headers=_UNBUFFERED, media_type=EVENT_STREAM_TYPE)


class _EventStream(StreamingResponse):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope[CLOSES_IF_STALLED] = True
        await super().__call__(scope, receive, send)


async def _in_pieces(frames: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """Or the connection's buffer would hold a second copy of a large frame."""
    async for frame in frames:
        for start in range(0, len(frame), _PIECE_BYTES):
            yield frame[start : start + _PIECE_BYTES]


def _request_named_in(request: Request) -> str | None:
    names = map(str, request.path_params.values())
    return next((name for name in names if name.startswith(REQUEST_ID_PREFIX)), None)


def _error(status: int, code: str, message: str) -> Response:
    return reply(_body(status, code, message), status)


def _body(status: int, code: str, message: str, **rest: Any) -> ErrorBody:
    kind = _ERROR_TYPES.get(status, "server_error" if status >= 500 else "invalid_request_error")
    return ErrorBody(error=ErrorFields(type=kind, code=code, message=message, **rest))
