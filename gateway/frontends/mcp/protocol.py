"""The gateway's own tools, as a server of the official SDK."""

import json
from typing import Any

from fastapi import Response
from mcp import types
from mcp.server.lowlevel import Server
from starlette.types import Receive, Scope, Send

from gateway.core.context import AppContext
from gateway.frontends.mcp.exchange import VERSION, serve_exchange, watch_for_cancellation
from gateway.frontends.mcp.tool import Caller, Tool, identify_caller
from gateway.frontends.mcp.toolbox import description_of, instructions_for, offered_to, run_tool
from gateway.frontends.turns.lifecycle import TurnLifecycle
from gateway.model.actors import Actor


class McpResponse(Response):
    def __init__(self, ctx: AppContext, turns: TurnLifecycle, actor: Actor, sent: bytes) -> None:
        super().__init__()
        self._ctx, self._turns = ctx, turns
        self._actor, self._sent = actor, sent

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        ctx, actor, sent = self._ctx, self._actor, self._sent
        async with watch_for_cancellation(ctx, actor, scope["path"], sent) as given_up:
            caller = await identify_caller(ctx, self._turns, actor, given_up.is_set)
            await serve_exchange(ctx, _server_for(caller), sent, scope, receive, send)


def _server_for(caller: Caller) -> Server[Any]:
    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_listed(tool, caller) for tool in offered_to(caller)])

    async def call_tool(context: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        result = await run_tool(caller, call.name, call.arguments or {})
        return types.CallToolResult(
            content=[types.TextContent(text=json.dumps(result, ensure_ascii=False))],
            structured_content=result,
            is_error="error" in result,
        )

    return Server(
        "sayso",
        version=VERSION,
        instructions=instructions_for(caller),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        get_tool_input_schema=lambda name: None,  # no argument is mirrored in a header
    )


def _listed(tool: Tool, caller: Caller) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=description_of(tool, caller),
        input_schema=tool.schema(caller),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.reads_only, idempotent_hint=tool.reads_only or tool.repeatable
        ),
    )
