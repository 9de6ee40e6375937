"""The routes of the Responses API, and its stream of server-sent events."""

import json
from collections.abc import AsyncIterator, Iterator
from functools import wraps
from itertools import count
from typing import Any

from fastapi import Request, Response
from fastapi.sse import format_sse_event

from gateway.core.context import AppContext
from gateway.core.http.bodies import read_json
from gateway.core.http.openapi import Typed
from gateway.core.http.replies import KEEP_ALIVE, error_body, reply, streamed
from gateway.core.http.routing import Api, Endpoint, idempotency_key, position, wait_seconds
from gateway.frontends.responses.protocol import (
    VERSION,
    BadRequestError,
    Discovery,
    NewResponse,
    UnsupportedVersionError,
    discovery,
    read_call,
)
from gateway.frontends.responses.reading import (
    StoredResponse,
    find_response,
    until_ended,
    wait_for_response,
)
from gateway.frontends.responses.service import queue_turn
from gateway.frontends.responses.views import (
    IN_PROGRESS,
    InputItems,
    OutputMessage,
    ResponseObject,
    initial_response_object,
    input_items,
    response_object,
)
from gateway.model.errors import InvalidInputError, SaysoError

_BEARER: tuple[dict[str, list[str]]] = ({"bearer": []},)

_Event = dict[str, Any]


def add_response_routes(api: Api, ctx: AppContext) -> None:
    async def response_in_path(request: Request) -> StoredResponse:
        actor = await api.authenticate(request)
        return await ctx.read(
            lambda tables: find_response(tables, actor, request.path_params["id"])
        )

    @api.open_route(
        "POST /v1/responses",
        security=_BEARER,
        body=NewResponse,
        returns=ResponseObject,
        headers={"Idempotency-Key": "A repeat gets the first call's response, and runs nothing."},
    )
    @_uhp_endpoint
    async def create_response(request: Request) -> Response:
        """Run one turn of the role that `model` names."""
        actor = await api.authenticate(request)
        is_retry = request.headers.get("x-stainless-retry-count", "0") != "0"
        call = read_call(await read_json(request), idempotency_key(request), is_retry)
        stored = await queue_turn(ctx, actor, call)
        if call.body.stream:
            return streamed(_event_stream(ctx, stored))
        if not call.body.background:
            stored = await _wait_while_connected(ctx, stored, request)
        return reply(response_object(stored))

    @api.open_route(
        "GET /v1/responses/{id}",
        security=_BEARER,
        returns=ResponseObject,
        query={
            "wait": Typed("Seconds to wait for its turn to end.", "number"),
            "stream": Typed("`true` for server-sent events.", "boolean"),
            "starting_after": Typed("The sequence_number to resume a stream after.", "integer"),
        },
    )
    @_uhp_endpoint
    async def read_response(request: Request) -> Response:
        """One of this key's responses."""
        stored, query = await response_in_path(request), request.query_params
        if query.get("stream") == "true":
            after = position(query.get("starting_after"), "starting_after")
            return streamed(_event_stream(ctx, stored, -1 if after is None else after))
        return reply(response_object(await wait_for_response(ctx, stored, wait_seconds(request))))

    @api.open_route("GET /v1/responses/{id}/input_items", security=_BEARER, returns=InputItems)
    @_uhp_endpoint
    async def list_input_items(request: Request) -> Response:
        """What a response was started with."""
        return reply(input_items(await response_in_path(request)))

    @api.open_route("GET /v1/uhp", returns=Discovery)
    @_uhp_endpoint
    async def discover(request: Request) -> Response:
        """What this gateway serves of the Unified Harness Protocol."""
        return reply(discovery(ctx.config, ctx.brain()))


async def _wait_while_connected(
    ctx: AppContext, stored: StoredResponse, request: Request
) -> StoredResponse:
    async for latest in until_ended(ctx, stored):
        stored = latest
        if await request.is_disconnected():
            break
    return stored


def _uhp_endpoint(endpoint: Endpoint) -> Endpoint:
    @wraps(endpoint)
    async def versioned(request: Request) -> Response:
        try:
            _check_version(request)
            response = await endpoint(request)
        except SaysoError as error:
            response = _refusal(error)
        response.headers["UHP-Version"] = VERSION
        return response

    return versioned


def _check_version(request: Request) -> None:
    if request.headers.get("uhp-version", VERSION) != VERSION:
        message = f"This gateway serves only version {VERSION}. Send that, or no UHP-Version."
        raise UnsupportedVersionError(message, param="UHP-Version", detail={"supported": [VERSION]})


def _refusal(error: SaysoError) -> Response:
    status = BadRequestError.status if isinstance(error, InvalidInputError) else error.status
    response = reply(error_body(error), status)
    if status == 409:  # OpenAI's clients would send it again, only to be refused again
        response.headers["X-Should-Retry"] = "false"
    return response


async def _event_stream(
    ctx: AppContext, stored: StoredResponse, starting_after: int = -1
) -> AsyncIterator[bytes]:
    """Every stream of one response numbers its events alike, so a client can resume it."""
    numbers = count()
    async for event in _events(ctx, stored):
        if event is None:
            yield KEEP_ALIVE
        elif (number := next(numbers)) > starting_after or event["type"] == "error":
            data = json.dumps({**event, "sequence_number": number})
            yield format_sse_event(event=event["type"], data_str=data)


async def _events(ctx: AppContext, stored: StoredResponse) -> AsyncIterator[_Event | None]:
    """None stands for a heartbeat."""
    begun = initial_response_object(stored).to_json()
    yield {"type": "response.created", "response": begun}
    yield {"type": "response.in_progress", "response": begun}
    try:
        async for latest in until_ended(ctx, stored):
            stored = latest
            yield None
    except SaysoError as error:
        yield _error_event(error)
        return
    response = response_object(stored)
    for index, item in enumerate(response.output):
        is_message = isinstance(item, OutputMessage)
        for event in _item_events(item.to_json(), is_message):
            yield {**event, "output_index": index}
    yield {"type": f"response.{response.status}", "response": response.to_json()}


def _error_event(error: SaysoError) -> _Event:
    """OpenAI's types read the top level, and its clients raise only if there is an `error`."""
    fields = {"code": error.code, "message": error.message, "param": error.param}
    return {"type": "error", **fields, **error_body(error).to_json()}


def _item_events(item: dict[str, Any], is_message: bool) -> Iterator[_Event]:
    added = {**item, "status": IN_PROGRESS, "content": []} if is_message else item
    yield {"type": "response.output_item.added", "item": added}
    for index, part in enumerate(item.get("content", ())):
        place, text = {"item_id": item["id"], "content_index": index}, part["text"]
        yield {"type": "response.content_part.added", **place, "part": {**part, "text": ""}}
        yield {"type": "response.output_text.delta", **place, "delta": text, "logprobs": []}
        yield {"type": "response.output_text.done", **place, "text": text, "logprobs": []}
        yield {"type": "response.content_part.done", **place, "part": part}
    yield {"type": "response.output_item.done", "item": item}
