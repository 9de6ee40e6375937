"""The route, and who is let in. Everything behind it is loaded when the first caller is."""

import asyncio
from collections.abc import Callable
from importlib import import_module

from fastapi import FastAPI, Request, Response

from gateway.api.bodies import read_bytes
from gateway.api.params import bearer_token
from gateway.model.actors import Actor, is_model
from gateway.model.errors import ForbiddenError
from gateway.services.core import Core
from gateway.services.credentials import Credentials
from gateway.turns.speaking import Speaking

# `sayso mcp` takes this refusal as its cue to register an agent.
MODEL_ONLY = "model_only"

Respond = Callable[[Core, Speaking, Actor, bytes], Response]


def add_mcp_route(app: FastAPI, core: Core, speaking: Speaking) -> None:
    credentials = Credentials(core)
    respond: Respond | None = None

    @app.api_route("/mcp", methods=["GET", "POST", "DELETE"], include_in_schema=False)
    async def mcp(request: Request) -> Response:
        nonlocal respond
        actor = await credentials.authenticate(bearer_token(request))
        if not is_model(actor):
            raise ForbiddenError(core.say("mcp.model_only"), MODEL_ONLY)
        body = await read_bytes(request)
        if respond is None:
            respond = await asyncio.to_thread(_load_protocol)
        return respond(core, speaking, actor, body)


def _load_protocol() -> Respond:
    """The SDK takes a second to import, which neither start-up nor other callers should pay."""
    respond: Respond = import_module("gateway.mcp.protocol").McpResponse
    return respond
