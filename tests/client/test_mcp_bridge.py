"""`sayso mcp` as a process: its agent, outages, and what it says when it cannot start."""

import asyncio
import json
import signal
import sys

from tests.support.grants import pending
from tests.support.mcp import REGION, over_stdio
from tests.support.waiting import until


async def test_a_wait_rides_out_a_kill_and_leaving_ends_the_agent(new_gateway):
    gateway = await new_gateway().spawn()

    async with over_stdio(gateway, "ci", "--session", "s1") as model:
        asking = asyncio.create_task(model.call("AskUserQuestion", questions=REGION))
        (question,) = await until(lambda: pending(gateway), "the question")
        await gateway.kill()
        await gateway.start()
        await gateway.answer(question, {"answers": [{"selected": ["eu"]}]})
        answered = await asking
        assert (answered["hitlId"], answered["outcome"]["quote"]) == (question["hitlId"], "eu")
        assert answered["context"]["sessionId"] == "s1"

        unanswered = await model.call("AskUserQuestion", questions=REGION, wait=0)
        detached = await model.call("hitl_request_approval", title="Publish?")

    assert (await gateway.read(unanswered))["requestStatus"] == "cancelled"
    assert (await gateway.read(detached))["requestStatus"] == "pending"
    agent = await gateway.call("GET", f"/v1/agents/{answered['context']['agentId']}")
    assert agent.json()["status"] == "ended"


async def test_sigterm_in_the_middle_of_a_wait_withdraws_the_question(gateway):
    bridge = await gateway.begin_cli("mcp")
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    call = {"name": "AskUserQuestion", "arguments": {"questions": REGION}}
    for message in (
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": call},
    ):
        bridge.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
    (question,) = await until(lambda: pending(gateway), "the question")

    bridge.terminate()

    assert await bridge.stderr.read() == b""
    assert await bridge.wait() == 128 + signal.SIGTERM
    assert (await gateway.read(question))["requestStatus"] == "cancelled"


async def test_it_says_why_it_cannot_start(gateway):
    agent = await gateway.register("worker")
    as_person = await gateway.cli("mcp", by="ada")
    with_a_role = await gateway.cli("mcp", "--role", "lead", SAYSO_TOKEN=agent["token"])
    await gateway.stop()
    with_no_gateway = await gateway.cli("mcp")

    assert (as_person.code, with_a_role.code, with_no_gateway.code) == (2, 2, 69)
    assert "`model: true`" in as_person.err
    assert "no agent is registered" in with_a_role.err
    assert as_person.out == with_a_role.out == with_no_gateway.out == ""


async def test_it_names_the_extra_that_is_missing():
    program = (
        "import sys; sys.modules['mcp'] = None; from sayso.cli import main; exit(main(['mcp']))"
    )
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", program, stderr=asyncio.subprocess.PIPE
    )
    _, said = await process.communicate()

    assert process.returncode == 2
    assert "./client[mcp]" in said.decode()
