"""The official MCP client, connected to a gateway over HTTP or through `sayso mcp`."""

import json
from contextlib import asynccontextmanager
from itertools import cycle

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.gateway import SAYSO, token_of

ERAS = ("auto", "legacy")
REGION = [{"question": "Which region?", "options": [{"label": "eu"}, {"label": "us"}]}]


class Model:
    """What a model does with a connection."""

    def __init__(self, client):
        self.client = client
        self.called = set()

    async def tools(self):
        listing = await self.client.list_tools(cache_mode="bypass")
        return {tool.name: tool for tool in listing.tools}

    async def call(self, tool, /, **arguments):
        result = await self._result(tool, arguments)
        assert not result.is_error, result.structured_content
        self.called.add(tool)
        return result.structured_content

    async def error(self, tool, /, **arguments):
        result = await self._result(tool, arguments)
        assert result.is_error, result.structured_content
        return result.structured_content["error"]

    async def _result(self, tool, arguments):
        result = await self.client.call_tool(tool, arguments)
        assert json.loads(result.content[0].text) == result.structured_content
        return result


def token_for(by):
    return by["token"] if isinstance(by, dict) else token_of(by)


@asynccontextmanager
async def over_http(gateway, by, era="auto", replica=None, **headers):
    """`by` is a key's name, or an agent as `register` returned it.

    Given a `replica`, every other POST goes to it, as behind a load balancer.
    """
    ports = cycle(httpx2.URL(each.url).port for each in (gateway, replica or gateway))

    async def balance(request):
        request.url = request.url.copy_with(port=next(ports))

    headers["Authorization"] = f"Bearer {token_for(by)}"
    options = {"verify": False, "trust_env": False, "timeout": 60}
    options["event_hooks"] = {"request": [balance]}
    async with httpx2.AsyncClient(headers=headers, **options) as http:
        transport = streamable_http_client(f"{gateway.url}/mcp", http_client=http)
        async with Client(transport, mode=era, validate_tool_results=False) as client:
            yield Model(client)


@asynccontextmanager
async def over_stdio(gateway, by, *flags, era="auto"):
    env = gateway.env(SAYSO_URL=gateway.url, SAYSO_TOKEN=token_for(by))
    command = StdioServerParameters(command=SAYSO, args=["mcp", *flags], env=env)
    async with Client(command, mode=era) as client:
        yield Model(client)
