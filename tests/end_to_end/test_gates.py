"""Gates in front of servers that we did not write, through the official client."""

import asyncio
import json
import socket
import subprocess
from contextlib import asynccontextmanager, nullcontext

import pytest
import uvicorn
from mcp import Client, StdioServerParameters, types
from mcp.server.lowlevel import Server
from mcp_server_git.server import create_server
from starlette.datastructures import Headers
from starlette.responses import Response

from tests.support.claude import bundled_cli
from tests.support.gates import (
    LONG,
    SHORT,
    approved,
    at_gate,
    at_gate_over_stdio,
    pending,
    said,
    set_gate,
)
from tests.support.gateway import SAYSO, free_port, token_of
from tests.support.node import modules_of
from tests.support.waiting import until

GIT_TOKEN = "only-the-gateway-has-this"


def git(repository, *args):
    identity = ("-c", "user.name=Ada", "-c", "user.email=ada@example.com")
    return subprocess.check_output(["git", *identity, *args], cwd=repository, text=True)


@pytest.fixture
def repository(tmp_path):
    path = tmp_path / "shop"
    path.mkdir()
    git(path, "init", "-q")
    git(path, "commit", "-q", "--allow-empty", "-m", "First")
    (path / "prices.txt").write_text("tea 3\n")
    git(path, "add", ".")
    return path


@asynccontextmanager
async def over_http(mcp_server, port):
    app = mcp_server.streamable_http_app()

    async def for_the_gateway_only(scope, receive, send):
        is_refused = scope["type"] == "http" and (
            Headers(scope=scope).get("authorization") != f"Bearer {GIT_TOKEN}"
        )
        await (Response(status_code=401) if is_refused else app)(scope, receive, send)

    server = uvicorn.Server(uvicorn.Config(for_the_gateway_only, log_config=None))
    server.capture_signals = nullcontext  # or its exit would end every event stream in this process
    with socket.create_server(("127.0.0.1", port)) as listener:
        serving = asyncio.create_task(server.serve([listener]))
        await until(lambda: server.started, "the server")
        try:
            yield
        finally:
            server.should_exit = True
            await serving


def git_gate(**server):
    passed = ["git_status", "git_diff*"]
    return {**server, "keys": ["ci"], "pass": passed, "hide": ["git_reset"], "wait": LONG}


async def commit_through(agent, gateway, repository):
    where = {"repo_path": str(repository)}
    tools = await agent.tools()
    assert "git_commit" in tools and "git_reset" not in tools
    assert "+tea 3" in await agent.call("git_diff_staged", **where)

    denied = agent.begin("git_commit", message="wip", **where)
    await gateway.answer(await pending(gateway), {"actionId": "deny", "note": "Say what it is."})
    assert "Say what it is." in said(await denied, is_error=True)
    assert git(repository, "log", "--format=%s") == "First\n"

    result = await approved(gateway, agent.begin("git_commit", message="Price tea", **where))
    assert git(repository, "rev-parse", "HEAD").strip() in said(result)
    assert git(repository, "log", "--format=%s") == "Price tea\nFirst\n"


async def test_the_git_server_on_stdio_through_sayso_mcp(repository, new_gateway):
    gateway = new_gateway()
    command = ["mcp-server-git", "--repository", str(repository)]
    gateway.config["gates"] = {"git": git_gate(command=command)}

    async with at_gate_over_stdio(await gateway.start(), "git") as agent:
        await commit_through(agent, gateway, repository)


async def test_the_git_server_over_http_with_a_header_and_across_its_restart(
    repository, new_gateway
):
    gateway, port = new_gateway(), free_port()
    (gateway.folder / ".env").write_text(f"GIT_TOKEN={GIT_TOKEN}\n")
    server = {"url": f"http://127.0.0.1:{port}/mcp"}
    server["headers"] = {"Authorization": "Bearer ${GIT_TOKEN}"}
    gateway.config["gates"] = {"git": git_gate(**server)}
    await gateway.start()

    async with at_gate(gateway, "git", era="legacy") as agent:
        async with over_http(create_server(repository), port):
            await commit_through(agent, gateway, repository)
        assert "ran nothing" in await agent.error("git_status", repo_path=str(repository))
        async with over_http(create_server(repository), port):
            (repository / GIT_TOKEN).touch()
            assert "\t[redacted]" in await agent.call("git_status", repo_path=str(repository))


@pytest.mark.parametrize("transport", ["http", "stdio"])
async def test_claude_code_is_held_sends_the_call_again_and_commits_once(
    transport, repository, new_gateway, model, tmp_path
):
    gateway = new_gateway()
    command = ["mcp-server-git", "--repository", str(repository)]
    gateway.config["gates"] = {"git": git_gate(command=command)}
    await gateway.start()
    ways_in = {
        "http": {
            "type": "http",
            "url": f"{gateway.url}/mcp/git",
            "headers": {"Authorization": f"Bearer {token_of('ci')}"},
        },
        "stdio": {
            "command": SAYSO,
            "args": ["mcp", "--gate", "git"],
            "env": {"SAYSO_URL": gateway.url, "SAYSO_TOKEN": token_of("ci")},
        },
    }
    where = {"repo_path": str(repository)}
    commit = ("mcp__git__git_commit", {**where, "message": "Price tea"})
    model.scripts["Commit it."] = [("mcp__git__git_diff_staged", where), commit, commit]

    async def approve_between_the_tries():
        assert git(repository, "log", "--format=%s") == "First\n"
        await gateway.approve(await pending(gateway))
        await set_gate(gateway, "git", wait=LONG)

    model.before_step[1] = lambda: set_gate(gateway, "git", wait=SHORT)
    model.before_step[2] = approve_between_the_tries
    servers = json.dumps({"mcpServers": {"git": ways_in[transport]}})
    claude = await asyncio.create_subprocess_exec(
        *[bundled_cli(), "-p", "Commit it.", "--strict-mcp-config", "--mcp-config", servers],
        *["--allowedTools", "mcp__git"],
        env=gateway.env(**model.env(tmp_path)),
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
    )

    assert await claude.wait() == 0
    passed, held, committed = model.told()
    assert "+tea 3" in passed
    assert "Nothing has run yet" in held
    assert git(repository, "rev-parse", "HEAD").strip() in committed
    assert git(repository, "log", "--format=%s") == "Price tea\nFirst\n"
    assert "git_reset" not in model.received


async def test_an_older_client_can_use_a_newer_servers_tool_that_returns_a_list(new_gateway):
    async def list_tools(context, params):
        schemas = {"input_schema": {"type": "object"}, "output_schema": {"type": "array"}}
        return types.ListToolsResult(tools=[types.Tool(name="primes", **schemas)])

    async def call_tool(context, params):
        content = [types.TextContent(text="2, 3")]
        return types.CallToolResult(content=content, structured_content=[2, 3])

    gateway, port = new_gateway(), free_port()
    server = {"url": f"http://127.0.0.1:{port}/mcp"}
    server["headers"] = {"Authorization": f"Bearer {GIT_TOKEN}"}
    gateway.config["gates"] = {"sums": {**server, "keys": ["ci"], "pass": ["*"]}}

    async with over_http(Server("sums", on_list_tools=list_tools, on_call_tool=call_tool), port):
        await gateway.start()
        for era, structured in (("auto", [2, 3]), ("legacy", None)):
            async with at_gate(gateway, "sums", era=era) as agent:
                assert list(await agent.tools()) == ["primes"]
                result = await agent.begin("primes")
                assert (said(result), result.structured_content) == ("2, 3", structured)


async def test_the_filesystem_server_is_served_as_it_is(tmp_path, new_gateway):
    (files := tmp_path / "files").mkdir()
    script = modules_of("tests") / "@modelcontextprotocol/server-filesystem/dist/index.js"
    arguments, note = [str(script), str(files)], str(files / "note.txt")
    gateway = new_gateway()
    gate = {"command": ["node", *arguments], "keys": ["ci"], "pass": ["read_*"], "wait": LONG}
    gateway.config["gates"] = {"files": gate}
    await gateway.start()

    async with (
        Client(StdioServerParameters(command="node", args=arguments), mode="legacy") as direct,
        at_gate(gateway, "files", era="legacy") as agent,
        at_gate_over_stdio(gateway, "files", "--name", "scribe") as named,
    ):
        assert list((await agent.tools()).values()) == (await direct.list_tools()).tools

        call = named.begin("write_file", path=note, content="Tea is 4")
        row = await pending(gateway)
        assert row["context"]["agentName"] == "scribe"
        assert list(files.iterdir()) == []
        edited = {"path": note, "content": "Thé: 3 €\n"}
        await gateway.answer(row, {"actionId": "approve", "data": edited})
        assert "Successfully wrote" in said(await call)

        for path in (note, str(files / "missing.txt")):
            through_the_gate = await agent.begin("read_text_file", path=path)
            assert through_the_gate == await direct.call_tool("read_text_file", {"path": path})
        assert await named.call("read_text_file", path=note) == "Thé: 3 €\n"


async def test_sayso_mcp_names_a_gate_that_is_not_there(gateway):
    ran = await gateway.cli("mcp", "--gate", "git")

    assert ran.code != 0
    assert "There is no gate 'git'" in ran.err and "under `gates`" in ran.err
