"""One HTTP exchange, handed to the official SDK.

Each gets a server of its own, made for its caller. Nothing outlives it, so any replica can take
the next one.
"""

import asyncio
import json
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

import anyio
from fastapi import Response
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

from gateway.api.streams import MEDIA_TYPE
from gateway.mcp import giving_up, toolbox
from gateway.mcp.caller import Caller, identify
from gateway.mcp.tool import Tool
from gateway.model.actors import Actor
from gateway.services.core import Core
from gateway.turns.speaking import Speaking

_VERSION = version("sayso")


class McpResponse(Response):
    def __init__(self, core: Core, speaking: Speaking, actor: Actor, sent: bytes) -> None:
        super().__init__()
        self._core, self._speaking = core, speaking
        self._actor, self._sent = actor, sent

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with giving_up.watching(self._core, self._actor, self._sent) as has_given_up:
            caller = await identify(self._core, self._speaking, self._actor, has_given_up)
            await self._serve(caller, scope, receive, send)

    async def _serve(self, caller: Caller, scope: Scope, receive: Receive, send: Send) -> None:
        manager = StreamableHTTPSessionManager(
            _server_for(caller),
            stateless=True,
            # A stream's keep-alives carry a long wait past clients' and proxies' time limits.
            json_response=MEDIA_TYPE not in Headers(scope=scope).get("accept", ""),
            security_settings=_security(self._core),
        )
        async with manager.run(), anyio.create_task_group() as tasks:
            tasks.start_soon(_cancel_on_disconnect, receive, tasks.cancel_scope)
            await manager.handle_request(scope, _replay(self._sent), send)
            tasks.cancel_scope.cancel()


async def _cancel_on_disconnect(receive: Receive, exchange: anyio.CancelScope) -> None:
    """Left to the SDK, some dropped calls wait on, and collect an answer that reaches nobody."""
    while (await receive())["type"] != "http.disconnect":
        pass
    exchange.cancel()


def _replay(body: bytes) -> Receive:
    messages: asyncio.Queue[Message] = asyncio.Queue()
    messages.put_nowait({"type": "http.request", "body": body})
    return messages.get


def _security(core: Core) -> TransportSecuritySettings:
    """Proxies rewrite `Host`, and a page that rebinds DNS has no token, so any host will do."""
    server = core.config.server
    ours = (urlsplit(url) for url in (server.url, server.local_url))
    origins = [f"{url.scheme}://{url.netloc}" for url in ours]
    return TransportSecuritySettings(validate_host=False, allowed_origins=origins)


def _server_for(caller: Caller) -> Server[Any]:
    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[_listed(tool, caller) for tool in toolbox.offered_to(caller)]
        )

    async def call_tool(context: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        result = await toolbox.call(caller, call.name, call.arguments or {})
        return types.CallToolResult(
            content=[types.TextContent(text=json.dumps(result, ensure_ascii=False))],
            structured_content=result,
            is_error="error" in result,
        )

    return Server(
        "sayso",
        version=_VERSION,
        instructions=toolbox.instructions_for(caller),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        get_tool_input_schema=lambda name: None,  # no argument is mirrored in a header
    )


def _listed(tool: Tool, caller: Caller) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=toolbox.describe(tool, caller),
        input_schema=tool.schema(caller),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.reads_only, idempotent_hint=tool.reads_only or tool.repeatable
        ),
    )
