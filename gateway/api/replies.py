"""JSON replies, errors included."""

from typing import Any

from fastapi import Request, Response
from starlette.exceptions import HTTPException

from gateway.model.errors import SaysoError
from gateway.model.failure_marks import mark
from gateway.model.tokens import REQUEST_ID_PREFIX
from gateway.model.wire import Wire

FAILED = "The gateway failed. Its log has the cause."

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class ErrorFields(Wire):
    type: str
    code: str
    message: str
    param: str | None = None
    detail: dict[str, Any] | None = None


class ErrorBody(Wire):
    error: ErrorFields


def reply(body: Wire, status: int = 200) -> Response:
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
    mark(error, _request_named_in(request))  # the server logs it next
    return _error(500, SaysoError.code, FAILED)


def _request_named_in(request: Request) -> str | None:
    names = map(str, request.path_params.values())
    return next((name for name in names if name.startswith(REQUEST_ID_PREFIX)), None)


def _error(status: int, code: str, message: str) -> Response:
    return reply(_body(status, code, message), status)


def _body(status: int, code: str, message: str, **rest: Any) -> ErrorBody:
    kind = _TYPES.get(status, "server_error" if status >= 500 else "invalid_request_error")
    return ErrorBody(error=ErrorFields(type=kind, code=code, message=message, **rest))
