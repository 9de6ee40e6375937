"""One HTTP exchange, handed to the official SDK.

Each exchange gets a server of its own, made for its caller. Nothing outlives the exchange, so
any replica can serve the next one.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

import anyio
from fastapi import Response
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from pydantic_core import from_json
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

from gateway.core.context import AppContext
from gateway.core.http.replies import EVENT_STREAM_TYPE
from gateway.frontends.mcp.tool import Caller, Tool, identify_caller
from gateway.frontends.mcp.toolbox import description_of, instructions_for, offered_to, run_tool
from gateway.frontends.turns.lifecycle import TurnLifecycle
from gateway.model.actors import Actor

_VERSION = version("sayso")


class McpResponse(Response):
    def __init__(self, ctx: AppContext, turns: TurnLifecycle, actor: Actor, sent: bytes) -> None:
        super().__init__()
        self._ctx, self._turns = ctx, turns
        self._actor, self._sent = actor, sent

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with _watch_for_cancellation(self._ctx, self._actor, self._sent) as has_given_up:
            caller = await identify_caller(self._ctx, self._turns, self._actor, has_given_up)
            await self._serve(caller, scope, receive, send)

    async def _serve(self, caller: Caller, scope: Scope, receive: Receive, send: Send) -> None:
        manager = StreamableHTTPSessionManager(
            _server_for(caller),
            stateless=True,
            # A stream's keep-alives carry a long wait past clients' and proxies' time limits.
            json_response=EVENT_STREAM_TYPE not in Headers(scope=scope).get("accept", ""),
            security_settings=_security(self._ctx),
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


def _security(ctx: AppContext) -> TransportSecuritySettings:
    """Proxies rewrite `Host`, and a page that rebinds DNS has no token, so any host will do."""
    server = ctx.config.server
    ours = (urlsplit(url) for url in (server.url, server.local_url))
    origins = [f"{url.scheme}://{url.netloc}" for url in ours]
    return TransportSecuritySettings(validate_host=False, allowed_origins=origins)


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
        version=_VERSION,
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


@asynccontextmanager
async def _watch_for_cancellation(
    ctx: AppContext, actor: Actor, body: bytes
) -> AsyncIterator[Callable[[], bool]]:
    """Yields a function that says whether the caller has cancelled the call in `body`.

    Clients from before protocol 2026-07-28 leave a call's connection open, and cancel it in
    another POST, which may reach another replica.

    Clients that share a key may number their calls alike, so a yes must not stop a call.
    """
    message = _as_object(body)
    params = message.get("params")
    if message.get("method") == "notifications/cancelled" and isinstance(params, dict):
        cancelled = _topic(ctx, actor, params.get("requestId"))
        await ctx.write(lambda txn: txn.topics.add(cancelled))
    with ctx.signals.watching(_topic(ctx, actor, message.get("id"))) as given_up:
        yield given_up.is_set


def _as_object(body: bytes) -> dict[str, Any]:
    try:
        message = from_json(body)
    except ValueError:
        return {}  # the SDK says what is wrong with it
    return message if isinstance(message, dict) else {}


def _topic(ctx: AppContext, actor: Actor, call_id: object) -> str:
    return "call:" + ctx.cipher.digest("mcp call", f"{actor.name}:{call_id}")
