"""The route `/mcp/<gate>`. The SDK behind it is loaded at the first call."""

import asyncio
from importlib import import_module
from types import ModuleType

from fastapi import FastAPI, Request, Response

from gateway.core.http.bodies import read_bytes
from gateway.core.http.routing import bearer_token
from gateway.flows.authenticate import Credentials
from gateway.frontends.gates.running import Gates


def add_gate_route(app: FastAPI, gates: Gates) -> None:
    credentials = Credentials(gates.ctx)
    protocol: ModuleType | None = None

    async def gate(request: Request) -> Response:
        """The tools of a gate, for its `keys` and their agents."""
        nonlocal protocol
        name = request.path_params["gate"]
        actor = await credentials.authenticate(bearer_token(request), with_grants=False)
        gates.upstream_for(actor, name)
        body = await read_bytes(request)
        if protocol is None:
            protocol = await asyncio.to_thread(import_module, "gateway.frontends.gates.protocol")
        response: Response = protocol.GateResponse(gates, name, actor, body)
        return response

    app.add_route("/mcp/{gate}", gate, ["GET", "POST", "DELETE"], include_in_schema=False)
