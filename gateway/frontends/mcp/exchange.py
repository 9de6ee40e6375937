"""One HTTP exchange, handed to the official SDK.

Each exchange gets a server of its own, made for its caller. Nothing outlives the exchange, so
any replica can serve the next one.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

import anyio
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from pydantic_core import from_json
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

from gateway.core.context import AppContext
from gateway.core.http.replies import EVENT_STREAM_TYPE
from gateway.model.actors import Actor

VERSION = version("sayso")


async def serve_exchange(
    ctx: AppContext, server: Server[Any], body: bytes, scope: Scope, receive: Receive, send: Send
) -> None:
    """Its handler is cancelled if the caller hangs up."""
    manager = StreamableHTTPSessionManager(
        server,
        stateless=True,
        # A stream's keep-alives carry a long wait past clients' and proxies' time limits.
        json_response=EVENT_STREAM_TYPE not in Headers(scope=scope).get("accept", ""),
        security_settings=_security(ctx),
    )
    async with manager.run(), anyio.create_task_group() as tasks:
        tasks.start_soon(_cancel_on_disconnect, receive, tasks.cancel_scope)
        await manager.handle_request(scope, _replay(body), send)
        tasks.cancel_scope.cancel()


@asynccontextmanager
async def watch_for_cancellation(
    ctx: AppContext, actor: Actor, path: str, body: bytes
) -> AsyncIterator[asyncio.Event]:
    """Yields an event that is set once the caller has cancelled the call in `body`.

    Clients from before protocol 2026-07-28 leave a call's connection open, and cancel it in
    another POST, which may reach another replica.

    Clients that share a key may number their calls alike, so the event may be meant for another.
    """

    def topic(call_id: object) -> str:
        return "call:" + ctx.cipher.digest("mcp call", f"{actor.name}:{path}:{call_id}")

    message = _as_object(body)
    params = message.get("params")
    if message.get("method") == "notifications/cancelled" and isinstance(params, dict):
        cancelled = topic(params.get("requestId"))
        await ctx.write(lambda txn: txn.topics.add(cancelled))
    with ctx.signals.watching(topic(message.get("id"))) as woken:
        given_up = asyncio.Event()

        async def watch() -> None:
            await woken.wait()
            if not ctx.signals.closing:  # which wakes everyone
                given_up.set()

        watching = asyncio.create_task(watch())
        try:
            yield given_up
        finally:
            watching.cancel()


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


def _as_object(body: bytes) -> dict[str, Any]:
    try:
        message = from_json(body)
    except ValueError:
        return {}  # the SDK says what is wrong with it
    return message if isinstance(message, dict) else {}
