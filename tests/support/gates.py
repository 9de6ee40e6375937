"""Servers to put behind a gate, and the official MCP client connected to one."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.gateway import SAYSO
from tests.support.mcp import token_for
from tests.support.processes import lines_of
from tests.support.waiting import PATIENCE, until

BANK_TOKEN = 'b4nk/"t0ken"+of=the&gate'
# Long enough that only an event ends a wait, and short enough that a wait ends at once.
LONG, SHORT = PATIENCE + 20, 0.05


class Bank:
    """`gate_server.py`, and what it has noted."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()

    def put_behind(self, gateway, name="bank", **settings):
        script = Path(__file__).with_name("gate_server.py")
        gateway.config.setdefault("gates", {})[name] = {
            "command": [sys.executable, "-I", "-S", str(script), str(self.folder)],
            "env": {"BANK_TOKEN": BANK_TOKEN},
            "keys": ["ci"],
            "pass": ["bal*", "environment"],
            "hide": ["close_account"],
            "wait": LONG,
            **settings,
        }
        return gateway

    @property
    def calls(self):
        return [tuple(json.loads(line)) for line in lines_of(self.folder / "calls")]

    @property
    def process_ids(self):
        return lines_of(self.folder / "starts")

    def change_tools(self, *tools):
        draft = self.folder / "tools.draft"
        draft.write_text(json.dumps(tools))
        draft.replace(self.folder / "tools.json")

    def let_slow_finish(self):
        (self.folder / "go").touch()


@pytest.fixture
def bank(tmp_path):
    return Bank(tmp_path / "bank")


class Agent:
    """What a model does with a connection to a gate."""

    def __init__(self, client):
        self.client = client

    async def tools(self):
        listing = await self.client.list_tools(cache_mode="bypass")
        return {tool.name: tool for tool in listing.tools}

    def begin(self, tool, /, **arguments):
        return asyncio.create_task(self.client.call_tool(tool, arguments))

    async def call(self, tool, /, **arguments):
        return said(await self.begin(tool, **arguments))

    async def error(self, tool, /, **arguments):
        return said(await self.begin(tool, **arguments), is_error=True)


def said(result, is_error=False):
    text = "\n".join(block.text for block in result.content if block.type == "text")
    assert result.is_error is is_error, text
    return text


@asynccontextmanager
async def at_gate(gateway, gate="bank", by="ci", era="auto"):
    headers = {"Authorization": f"Bearer {token_for(by)}"}
    options = {"verify": False, "trust_env": False, "timeout": 2 * LONG}
    async with httpx2.AsyncClient(headers=headers, **options) as http:
        transport = streamable_http_client(
            f"{gateway.url}/mcp/{gate}", http_client=http, keep_open_on_network_error=True
        )
        async with Client(transport, mode=era) as client:
            yield Agent(client)


@asynccontextmanager
async def at_gate_over_stdio(gateway, gate="bank", *flags, by="ci"):
    env = gateway.env(SAYSO_URL=gateway.url, SAYSO_TOKEN=token_for(by))
    command = StdioServerParameters(command=SAYSO, args=["mcp", "--gate", gate, *flags], env=env)
    async with Client(command) as client:
        yield Agent(client)


async def requests_of(gateway, **query):
    return (await gateway.call("GET", "/v1/requests", by="ada", **query)).json()["items"]


async def pending(gateway, kind="approval"):
    """The one request of this kind that waits, once there is one."""
    (row,) = await until(lambda: requests_of(gateway, status="pending", kind=kind), "a request")
    return row


async def approved(gateway, call):
    """Approve the request of a call that has begun, and return the call's result."""
    assert (await gateway.approve(await pending(gateway))).status_code == 200
    return await call


async def result_of(gateway, row):
    async def result():
        return (await gateway.read(row)).get("result")

    return await until(result, "the request's result")


async def set_gate(gateway, name="bank", **settings):
    gateway.config["gates"][name].update(settings)
    await gateway.reload()
