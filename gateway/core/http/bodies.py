"""Reading and validating the body of a call, within limits of size, depth and time."""

import asyncio
import math
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from functools import cache, partial
from typing import Any, TypeVar

from fastapi import Request
from pydantic import ValidationError
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails, from_json
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gateway.core.heavy_work import LARGE_CHARACTERS, Runner
from gateway.core.http.replies import error_reply
from gateway.model.attachments import MEBIBYTE
from gateway.model.errors import InvalidInputError, SaysoError, TooLargeError
from gateway.model.json_model import JsonModel

T = TypeVar("T")
Shape = TypeVar("Shape", bound=JsonModel)

PATIENCE_SECONDS = 30  # for each mebibyte of a body
_MOST_BYTES = MEBIBYTE
_LIMITED_CALL = "sayso.limited_call"  # its key in the ASGI scope
RUN_HEAVY = "sayso.run_heavy"  # likewise. It runs work in the turn of whoever calls
_MOST_DEPTH = 32
_MOST_FAULTS = 5000  # to describe more would stop every other call


async def read_body(
    request: Request, shape: type[Shape], error: type[SaysoError] = InvalidInputError
) -> Shape:
    """`error` is raised if the JSON does not fit the shape."""
    return await _parsed(request, lambda raw: as_shape(_as_json(raw, error), shape, error))


async def read_json(
    request: Request, error: type[SaysoError] = InvalidInputError
) -> dict[str, Any]:
    return await _parsed(request, lambda raw: _as_json(raw, error))


async def _parsed(request: Request, parse: Callable[[bytes], T]) -> T:
    raw = await read_bytes(request)
    if len(raw) <= LARGE_CHARACTERS:
        return parse(raw)
    run_heavy: Runner = request.scope.get(RUN_HEAVY, asyncio.to_thread)
    return await run_heavy(partial(parse, raw))


def _as_json(raw: bytes, error: type[SaysoError]) -> dict[str, Any]:
    """An empty body counts as `{}`."""
    raw = raw.removeprefix(b"\xef\xbb\xbf")
    try:
        sent = from_json(raw.strip() or b"{}", allow_inf_nan=False)
    except ValueError as fault:
        if str(fault).startswith("recursion limit"):
            raise InvalidInputError(f"The body is nested more than {_MOST_DEPTH} deep.") from None
        raise InvalidInputError(f"The body is not valid JSON: {fault}.") from None
    if not isinstance(sent, dict):
        raise error("The body must be a JSON object.")
    for name, value in sent.items():
        check_nesting(value, name, depth=2)
    return sent


async def read_bytes(request: Request) -> bytes:
    """`BodyLimits` bounds its size and time."""
    try:
        return await request.body()
    except ClientDisconnect:
        raise InvalidInputError("The connection closed before the body had arrived.") from None


def raise_body_limit(request: Request, most_bytes: int, refusal: str) -> int:
    """For a route that takes a file. Returns how large the body can turn out to be."""
    call: _LimitedCall | None = request.scope.get(_LIMITED_CALL)
    return call.raise_limit(most_bytes, refusal) if call else 0


def check_nesting(value: Any, param: str, depth: int) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        raise InvalidInputError(f"{param} holds a number too large for JSON.", param=param)
    if not isinstance(value, dict | list):
        return
    if depth > _MOST_DEPTH:
        raise InvalidInputError(f"{param} is nested more than {_MOST_DEPTH} deep.", param=param)
    for inner in value.values() if isinstance(value, dict) else value:
        if type(inner) is not str:  # most are, and a call for each of them would take long
            check_nesting(inner, param, depth + 1)


def as_shape(
    sent: dict[str, Any], shape: type[Shape], error: type[SaysoError] = InvalidInputError
) -> Shape:
    """`validated`, for JSON that a program wrote."""
    return validated(shape, _normalized(sent, shape), error)


def validated(shape: type[Shape], fields: Mapping[str, Any], error: type[SaysoError]) -> Shape:
    """`error` is raised if the fields do not fit the shape."""
    try:
        return shape.model_validate(fields)
    except ValidationError as faults:
        if (count := faults.error_count()) > _MOST_FAULTS:
            raise error(f"The body has {count:,} fields that are unknown or wrong.") from None
        raise _explain(faults.errors(include_url=False), error, shape) from None


def _normalized(sent: dict[str, Any], shape: type[JsonModel]) -> dict[str, Any]:
    """Many JSON writers give `null` for a field that was left unset, and 30000.0 for 30000."""
    return {
        name: int(value) if isinstance(value, float) and value.is_integer() else value
        for name, value in sent.items()
        if value is not None or name not in _never_null(shape)
    }


@cache
def _never_null(shape: type[JsonModel]) -> frozenset[str]:
    fields = shape.model_fields.items()
    names = [
        name for name, field in fields if not field.is_required() and field.default is not None
    ]
    return frozenset((*names, *map(to_camel, names)))


def _explain(
    faults: Sequence[ErrorDetails], error: type[SaysoError], shape: type[JsonModel]
) -> SaysoError:
    """Name the first fault, and list them all. The values, which may be secret, are left out."""
    # Pydantic leaves bad items out of a list, and then calls the list too short.
    real = [fault for fault in faults if fault["type"] != "too_short" or not fault["input"]]
    # A misspelt field is the likely cause of a missing one.
    in_order = sorted(real or faults, key=lambda fault: fault["type"] != "extra_forbidden")[:20]
    listed = [
        {"param": _path(fault["loc"]), "message": _reason(fault, shape)} for fault in in_order
    ]
    first = listed[0]
    return error(first["message"], param=first["param"], detail={"errors": listed})


def _path(location: Sequence[int | str]) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step[:100]}" for step in location)
    return "".join(steps).removeprefix(".")


def _reason(fault: ErrorDetails, shape: type[JsonModel]) -> str:
    path = _path(fault["loc"])
    match fault["type"]:
        case "missing":
            return f"{path} is required."
        case "extra_forbidden":
            fields = shape.model_fields.values()
            close = get_close_matches(path, [field.alias or "" for field in fields], n=1)
            if close == [path] or not close or len(fault["loc"]) > 1:  # nested fields get no hint
                return f"{path} is not a known field."
            return f"{path} is not a known field. Did you mean {close[0]}?"
        case "value_error":
            return f"{path} {fault['ctx']['error']}."
        case "too_long":
            return f"{path} may have at most {fault['ctx']['max_length']} items."
        case "too_short":
            return f"{path} needs at least {fault['ctx']['min_length']} item."
        case "tuple_type":
            return f"{path} should be a list."
        case "model_type" | "dict_type":
            return f"{path} should be an object."
    return f"{path} {fault['msg'].removeprefix('Input ')}."


class BodyLimits:
    """Middleware that limits the size and time of every body, whatever code reads it.

    The refusal is raised when the body is read, so a route still checks its credential first.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        declared = int(headers.get(b"content-length", 0))
        if not declared and b"transfer-encoding" not in headers:
            return await self._app(scope, receive, send)
        call = scope[_LIMITED_CALL] = _LimitedCall(declared, receive, send)
        try:
            await self._app(scope, call.receive, call.send)
        except Exception:
            if call.refusal is None:
                raise
        if call.refusal and not call.answered:
            reply = await error_reply(Request(scope), call.refusal)
            await reply(scope, receive, send)
        return None


class _LimitedCall:
    def __init__(self, declared: int, receive: Receive, send: Send) -> None:
        self.refusal: SaysoError | None = None
        self.answered = False
        self._receive = receive
        self._send = send
        self._declared = declared
        self._received = 0
        self._has_whole_body = False
        self._started_at = asyncio.get_running_loop().time()
        self._most_bytes = _MOST_BYTES
        self._too_large = f"The body is over the limit of {_MOST_BYTES:,} bytes."

    def raise_limit(self, most_bytes: int, refusal: str) -> int:
        self._most_bytes, self._too_large = most_bytes, refusal
        self._check_size(self._declared)
        return self._declared or most_bytes

    async def receive(self) -> Message:
        if self._has_whole_body:  # the route now listens for a disconnect
            return await self._receive()
        try:
            return await self._next_piece()
        except SaysoError as refusal:
            if self.answered:
                return {"type": "http.disconnect"}
            self.refusal = refusal
            raise

    async def send(self, message: Message) -> None:
        """A route may word the refusal in its own way. Any other answer to it is dropped."""
        if self.refusal is None or self.answered or message.get("status") == self.refusal.status:
            self.answered = True
            await self._send(message)

    async def _next_piece(self) -> Message:
        self._check_size(self._declared)
        seconds = PATIENCE_SECONDS * (1 + self._received // MEBIBYTE)
        try:
            async with asyncio.timeout_at(self._started_at + seconds):
                message = await self._receive()
        except TimeoutError:
            late = f"The body did not arrive within {seconds} s."
            raise InvalidInputError(late) from None
        self._received += len(message.get("body", b""))
        self._check_size(self._received)
        self._has_whole_body = not message.get("more_body")
        return message

    def _check_size(self, size: int) -> None:
        if size > self._most_bytes:
            raise TooLargeError(self._too_large)
