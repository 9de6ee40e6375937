"""Answering a passed call with the SDK's checks, but without its server.

That server's streams and tasks would cost more than all the rest of the call. Whatever is in any
way out of the ordinary still goes to it, so only the SDK ever words a protocol error.
"""

import asyncio
from dataclasses import dataclass

import anyio
from fastapi import Response
from mcp import types
from mcp.shared.inbound import (
    InboundLadderRejection,
    classify_inbound_request,
    find_duplicated_routing_header,
)
from mcp.types.methods import serialize_server_result, validate_client_request
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic_core import from_json, to_json
from starlette.datastructures import Headers
from starlette.types import Receive, Scope, Send

from gateway.frontends.gates.caller import Caller
from gateway.frontends.gates.calling import call_tool
from gateway.frontends.gates.model import Json
from gateway.frontends.gates.older_clients import result_for
from gateway.frontends.mcp.exchange import VERSION
from gateway.model.gates import Gate

_CALL = "tools/call"
_JSON = "application/json"


@dataclass(frozen=True, slots=True)
class PassedCall:
    id: types.RequestId
    protocol: str
    name: str
    arguments: Json


def as_passed_call(gate: Gate, scope: Scope, body: bytes) -> PassedCall | None:
    """None unless it is a well-formed call of a tool in `pass`."""
    headers = Headers(scope=scope)
    if scope["method"] != "POST" or not _are_ordinary(headers):
        return None
    try:
        message = from_json(body)
        request = types.JSONRPCRequest.model_validate(message)
        protocol = headers.get("mcp-protocol-version", types.DEFAULT_NEGOTIATED_VERSION)
        if request.method != _CALL or request.params is None:
            return None
        validate_client_request(_CALL, protocol, request.params)
    except ValueError:
        return None
    is_modern = protocol not in HANDSHAKE_PROTOCOL_VERSIONS
    if is_modern and isinstance(
        classify_inbound_request(message, headers=headers), InboundLadderRejection
    ):
        return None
    name, arguments = request.params["name"], request.params.get("arguments") or {}
    return PassedCall(request.id, protocol, name, arguments) if gate.passes(name) else None


async def answer_passed_call(
    caller: Caller, call: PassedCall, scope: Scope, receive: Receive, send: Send
) -> None:
    with anyio.CancelScope() as calling:
        hung_up = asyncio.ensure_future(receive())  # the body has been read, so nothing else comes
        hung_up.add_done_callback(lambda _: calling.cancel())
        try:
            result = await call_tool(caller, call.name, call.arguments)
        finally:
            hung_up.cancel()
    if calling.cancelled_caught:
        return
    result = {"isError": False, **result_for(call.protocol, result)}
    if call.protocol not in HANDSHAKE_PROTOCOL_VERSIONS:
        us = {types.SERVER_INFO_META_KEY: {"name": caller.gate_name, "version": VERSION}}
        result = {**result, "resultType": "complete", "_meta": result.get("_meta", {}) | us}
    result = serialize_server_result(_CALL, call.protocol, result)
    body = to_json({"jsonrpc": "2.0", "id": call.id, "result": result})
    await Response(body, media_type=_JSON)(scope, receive, send)


def _are_ordinary(headers: Headers) -> bool:
    accepted = headers.get("accept", "")
    return (
        "origin" not in headers
        and headers.get("content-type") == _JSON
        and (_JSON in accepted or accepted == "*/*")
        and find_duplicated_routing_header(headers.items()) is None
    )
