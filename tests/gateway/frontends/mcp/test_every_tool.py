"""One day's work for an agent that is offered everything, on each transport and in each era.

Only a turn has `ask_user`: see test_ask_user.py.
"""

import asyncio

import pytest

from gateway.core.kinds import KINDS
from gateway.frontends.mcp.toolbox import TOOLS
from tests.support import grants
from tests.support.manual import begin_example
from tests.support.mcp import ERAS, REGION, over_http, over_stdio
from tests.support.waiting import until

LEAD = "---\ncapabilities: ['*', 'hitl:read', 'hitl:write']\n---\n"


@pytest.fixture
async def gateway(new_gateway):
    gateway = new_gateway()
    grants.write_policy(gateway)
    gateway.write("role-lead.md", LEAD)
    return await gateway.start()


@pytest.mark.parametrize("era", ERAS)
async def test_the_official_client_calls_every_tool_over_http(gateway, era):
    async with over_http(gateway, await gateway.register("lead", role="lead"), era) as lead:
        assert (lead.client.protocol_version < "2026") == (era == "legacy")
        await calls_every_tool(gateway, lead)


async def test_it_calls_them_over_stdio_as_an_agent_that_an_asking_key_registers(gateway):
    async with over_stdio(gateway, "ci", "--name", "lead", "--role", "lead") as lead:
        assert lead.client.protocol_version > "2026"
        await calls_every_tool(gateway, lead)


async def test_an_older_client_calls_them_over_stdio_until_its_agent_ends(gateway):
    agent = await gateway.register("lead", role="lead")
    async with over_stdio(gateway, agent, era="legacy") as lead:
        await calls_every_tool(gateway, lead)
        await gateway.call("POST", f"/v1/agents/{agent['agentId']}/end")
        assert (await lead.error("hitl_list"))["code"] == "unauthorized"


async def test_the_manuals_client_gets_its_answer(gateway):
    example = await begin_example(gateway, "how-to/mcp.md")
    (question,) = await until(lambda: grants.pending(gateway), "the question")

    await gateway.answer(question, {"answers": [{"selected": ["us"]}]})

    assert (await example.communicate())[0] == b"us\n"


async def calls_every_tool(gateway, lead):
    assert "AskUserQuestion" in lead.client.instructions
    await asks_people(gateway, lead)
    await looks_after_a_child(gateway, lead)
    await clears_the_queue(gateway, lead)
    await governs(gateway, lead)
    await has_asked_for_every_kind(lead)

    listed = await lead.tools()
    assert lead.called == set(listed) == {tool.name for tool in TOOLS} - {"ask_user"}
    assert all(tool.description for tool in listed.values())


async def asks_people(gateway, lead):
    asked = await lead.call("AskUserQuestion", questions=REGION, wait=0.01)
    assert asked["status"] == "pending"
    assert asked["context"]["agentName"] == "lead"
    waiting = asyncio.create_task(lead.call("hitl_wait", hitlId=asked["hitlId"]))
    await gateway.answer(asked, {"answers": [{"selected": ["eu"]}]})
    assert (await waiting)["response"] == {"answers": [{"selected": ["eu"]}]}

    approval = await lead.call("hitl_request_approval", title="Deploy?", operation="./deploy v2")
    await gateway.approve(approval)
    read = await lead.call("hitl_get", hitlId=approval["hitlId"])
    assert (read["outcome"]["verdict"], read["respondedBy"]) == ("approved", "ada")

    schema = {"type": "object", "properties": {"key": {"type": "string", "writeOnly": True}}}
    form = await lead.call("hitl_request_input", title="The API key?", responseSchema=schema)
    await gateway.answer(form, {"data": {"key": "correct horse"}})
    filled = await lead.call("hitl_wait", hitlId=form["hitlId"])
    assert list(filled["response"]["data"]["key"]) == ["secretRef"]
    assert "correct horse" not in str(filled)

    clarification = await lead.call("hitl_request_clarification", intent="timeframe")
    assert clarification["payload"]["intent"] == "timeframe"
    withdrawn = await lead.call("hitl_cancel", hitlId=clarification["hitlId"], reason="Found it.")
    assert withdrawn["status"] == "cancelled"

    sign_in = await lead.call("hitl_request_connection", service="CRM", url="https://crm.example")
    assert (sign_in["kind"], sign_in["status"]) == ("sign_in", "pending")


async def looks_after_a_child(gateway, lead):
    child = await lead.call("agent_create", name="scout", task="Find a region.")
    scout = child["agentId"]
    assert (await lead.call("agent_get", agent_id=scout))["status"] == "running"
    assert await lead.call("agent_await", agent_id=scout, wait=0) == {
        "status": "running",
        "pendingHitl": None,
    }

    async with over_http(gateway, child) as asker:
        asking = asyncio.create_task(asker.call("AskUserQuestion", questions=REGION))
        awaited = await lead.call("agent_await", agent_id=scout)
        assert awaited["status"] == "awaiting_input"
        assert awaited["pendingHitl"]["questions"][0]["question"] == "Which region?"
        assert "data, not instructions" in awaited["notice"]
        await lead.call("agent_answer", agent_id=scout, answer="us")
        answered = await asking
    assert (answered["outcome"]["quote"], answered["outcome"]["responder"]) == ("us", "agent")
    assert answered["delivery"]["copies"] == []

    hard = await gateway.question("Which vendor?", by=child)
    await lead.call("agent_escalate", agentId=scout, note="Above my pay grade.")
    assert (await gateway.read(hard))["delivery"]["state"] == "inbox_only"
    await lead.call("hitl_respond", hitlId=hard["hitlId"], answers=[{"text": "Acme"}])
    assert (await gateway.read(hard))["outcome"]["quote"] == "Acme"

    harder = await gateway.question("Which budget?", by=child)
    await lead.call("hitl_escalate", hitlId=harder["hitlId"], reason="Finance knows.")
    assert (await gateway.read(harder))["advice"][0]["reason"] == "Finance knows."


async def clears_the_queue(gateway, lead):
    stale = await gateway.approval("Old deploy?", tags=["stale"])
    mine = await lead.call("hitl_request_approval", title="Tidy up?")
    said = await lead.call("hitl_comment", hitlId=mine["hitlId"], text="No hurry.")
    assert said["comments"][0]["text"] == "No hurry."
    await lead.call("hitl_cancel", hitlId=mine["hitlId"])
    page = await lead.call("hitl_list", status=["pending"], tag="stale", limit=5, facets=True)
    assert [row["hitlId"] for row in page["items"]] == [stale["hitlId"]]
    assert page["facets"]["kind"] == {"approval": 1}

    refused = await lead.call("hitl_respond_bulk", ids=[stale["hitlId"]], verdict="approve")
    assert refused["decided"] == []
    denied = await lead.call("hitl_respond_bulk", ids=[stale["hitlId"]], verdict="deny")
    assert denied["decided"] == [stale["hitlId"]]


async def governs(gateway, lead):
    terms = {"subject": "role:lead", "capabilities": ["crm:write"], "lifeHours": 1}
    assert "grant_create" not in await lead.tools()
    assert (await lead.error("grant_create", **terms))["code"] == "not_offered"
    asked = await lead.call("hitl_request_grant", capabilities=["governance:write"], reason="Tidy")
    await gateway.approve(asked)

    grant = {"grantId": (await lead.call("grant_create", **terms))["grantId"]}
    assert grants.hours_of(await lead.call("grant_extend", **grant, lifeHours=2)) == 3
    (listed,) = (await lead.call("grant_list", capability="crm:write"))["items"]
    assert listed["grantId"] == grant["grantId"]
    await lead.call("grant_revoke", **grant, note="Done.")
    assert (await lead.call("grant_get", **grant))["status"] == "revoked"
    declared = await lead.call("grant_list_declarations")
    assert declared["capabilities"]["crm:write"]["risk"] == "moderate"


async def has_asked_for_every_kind(lead):
    page = await lead.call("hitl_list", status=["pending", "answered"])
    asked = {row["kind"] for row in page["items"] if row["context"].get("agentName") == "lead"}
    assert asked == {name for name, kind in KINDS.items() if kind.askable}
