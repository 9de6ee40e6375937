"""A gate as a server of the official SDK, for one HTTP exchange."""

import asyncio
from typing import Any

from fastapi import Response
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from starlette.types import Message, Receive, Scope, Send

from gateway.frontends.gates.caller import Caller
from gateway.frontends.gates.calling import call_tool, list_tools
from gateway.frontends.gates.older_clients import result_for, tool_for
from gateway.frontends.gates.running import Gates
from gateway.frontends.gates.shortcut import answer_passed_call, as_passed_call
from gateway.frontends.mcp.exchange import VERSION, serve_exchange, watch_for_cancellation
from gateway.model.actors import Actor
from gateway.model.errors import SaysoError

_Context = ServerRequestContext[Any]


class GateResponse(Response):
    def __init__(self, gates: Gates, name: str, actor: Actor, sent: bytes) -> None:
        super().__init__()
        self._gates, self._name = gates, name
        self._actor, self._sent = actor, sent

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        gate = self._gates.upstream_for(self._actor, self._name).gate
        if passed := as_passed_call(gate, scope, self._sent):
            caller = Caller(self._gates, self._name, self._actor, asyncio.Event())
            await answer_passed_call(caller, passed, scope, receive, send)
        else:
            await self._serve(scope, receive, send)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        ctx, actor, sent = self._gates.ctx, self._actor, self._sent
        async with watch_for_cancellation(ctx, actor, scope["path"], sent) as given_up:
            caller = Caller(self._gates, self._name, actor, given_up)
            was_answered = False

            async def receive_watching() -> Message:
                message = await receive()
                if message["type"] == "http.disconnect":
                    given_up.set()
                return message

            async def send_watching(message: Message) -> None:
                nonlocal was_answered
                # A client may hang up the moment it has the result, before the stream's end.
                if b'"result"' in message.get("body", b""):
                    was_answered = caller.is_waiting
                await send(message)

            try:
                server = _server_for(caller)
                await serve_exchange(ctx, server, sent, scope, receive_watching, send_watching)
            finally:
                given_up.set()
                caller.on_end(was_answered)


def _server_for(caller: Caller) -> Server[Any]:
    async def on_list(context: _Context, params: object) -> types.ListToolsResult:
        try:
            tools = [tool_for(context.protocol_version, it) for it in await list_tools(caller)]
        except SaysoError as error:
            raise MCPError(types.INTERNAL_ERROR, error.message) from None
        return types.ListToolsResult.model_validate({"tools": tools})

    async def on_call(context: _Context, call: types.CallToolRequestParams) -> types.CallToolResult:
        result = await call_tool(caller, call.name, call.arguments or {})
        return types.CallToolResult.model_validate(result_for(context.protocol_version, result))

    return Server(
        caller.gate_name,
        version=VERSION,
        instructions=caller.ctx.say("gates.instructions"),
        on_list_tools=on_list,
        on_call_tool=on_call,
        get_tool_input_schema=lambda name: None,  # headers that mirror arguments are ignored
    )
