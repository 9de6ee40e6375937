"""The server on standard input and output. It knows no tool, and passes each call on."""

import json
from contextlib import aclosing
from typing import Any

from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from sayso.drivers import AsyncDriver
from sayso.errors import GatewayUnreachableError, SaysoError, error_fields
from sayso.mcp_bridge import upstream
from sayso.mcp_bridge.identity import Identity
from sayso.results import Json

_SEND_IT_AGAIN = "If it needs approval, send the same call again to learn where it stands."


async def serve(identity: Identity) -> None:
    """Until the client closes standard input."""
    async with aclosing(AsyncDriver(identity.endpoint)) as driver:
        relay = _GateRelay(driver, identity.gate) if identity.gate else _Relay(driver)
        about = identity.introduction["serverInfo"]
        server: Server[Any] = Server(
            about["name"],
            version=about["version"],
            instructions=identity.introduction.get("instructions"),
            on_list_tools=relay.list_tools,
            on_call_tool=relay.call_tool,
        )
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())


class _Relay:
    def __init__(self, driver: AsyncDriver) -> None:
        self._driver = driver
        self._tools: dict[str, Json] = {}

    async def list_tools(self, context: object, params: object) -> types.ListToolsResult:
        try:
            await self._refresh()
        except SaysoError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from error
        return types.ListToolsResult.model_validate({"tools": list(self._tools.values())})

    async def call_tool(
        self, context: object, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            if call.name not in self._tools:
                await self._refresh()
            listed = self._tools.get(call.name, {})
            plan = upstream.call_tool(call.name, call.arguments or {}, listed)
            return types.CallToolResult.model_validate(await self._driver.run(plan))
        except SaysoError as error:
            result = {"error": error_fields(error)}
            text = types.TextContent(text=json.dumps(result))
            return types.CallToolResult(content=[text], structured_content=result, is_error=True)

    async def _refresh(self) -> None:
        listing = await self._driver.run(upstream.list_tools(None))
        self._tools = {tool["name"]: tool for tool in listing["tools"]}


class _GateRelay:
    def __init__(self, driver: AsyncDriver, gate: str) -> None:
        self._driver, self._gate = driver, gate

    async def list_tools(self, context: object, params: object) -> types.ListToolsResult:
        try:
            listing = await self._driver.run(upstream.list_tools(self._gate))
        except SaysoError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from error
        return types.ListToolsResult.model_validate({"tools": listing["tools"]})

    async def call_tool(
        self, context: object, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        plan = upstream.call_through_gate(self._gate, call.name, call.arguments or {})
        try:
            return types.CallToolResult.model_validate(await self._driver.run(plan))
        except GatewayUnreachableError as error:
            text = f"{error} {_SEND_IT_AGAIN}"
        except SaysoError as error:
            text = str(error)
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
