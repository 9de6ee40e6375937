"""The `/mcp` route, and who may call it. The code behind it is loaded at the first call."""

import asyncio
from collections.abc import Callable
from importlib import import_module

from fastapi import FastAPI, Request, Response

from gateway.core.context import AppContext
from gateway.core.http.bodies import read_bytes
from gateway.core.http.routing import bearer_token
from gateway.flows.authenticate import Credentials
from gateway.frontends.turns.lifecycle import TurnLifecycle
from gateway.model.actors import Actor, is_model
from gateway.model.errors import ForbiddenError

# `sayso mcp` registers an agent when it is refused under this rule.
_MODEL_ONLY = "model_only"

_Respond = Callable[[AppContext, TurnLifecycle, Actor, bytes], Response]


def add_mcp_route(app: FastAPI, ctx: AppContext, turns: TurnLifecycle) -> None:
    credentials = Credentials(ctx)
    respond: _Respond | None = None

    @app.api_route("/mcp", methods=["GET", "POST", "DELETE"], include_in_schema=False)
    async def mcp(request: Request) -> Response:
        """The same API as MCP tools, for a key that a model holds."""
        nonlocal respond
        actor = await credentials.authenticate(bearer_token(request))
        if not is_model(actor):
            raise ForbiddenError(ctx.say("mcp.model_only"), _MODEL_ONLY)
        body = await read_bytes(request)
        if respond is None:
            respond = await asyncio.to_thread(_load_protocol)
        return respond(ctx, turns, credentials.as_of_now(actor), body)


def _load_protocol() -> _Respond:
    """The SDK takes a second to import, which neither start-up nor other callers should pay."""
    respond: _Respond = import_module("gateway.frontends.mcp.protocol").McpResponse
    return respond
