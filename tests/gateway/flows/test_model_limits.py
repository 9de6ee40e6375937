"""A model picks the words, never the rules."""

import asyncio

import pytest

from tests.support.outcomes import APPROVAL, QUESTION, TEXT, gist, try_open

RULES = {
    "blocking": True,
    "expiresInMs": None,
    "onTimeout": "fail",
    "defaultResponse": {"actionId": "deny"},
    "consequence": "Nothing.",
    "chat": "ops",
    "addressee": "cleo",
    "business": False,
    "agentId": "someone",
    "sessionId": "s",
    "runId": "r",
    "producer": "payroll",
    "feature": "f",
    "entity": "e",
    "links": [],
    "callback": "crm",
}
ROLES = {
    "careful": "capabilities: ['*']\ndelegation: {roles: [default]}\n"
    "asking: {riskFloor: dangerous, maxQuestions: 2, expiresInMs: 5000000, tags: [ops]}",
    "mute": "capabilities: [hitl:request]\npromptFlags: {questions: false}",
    "plain": "capabilities: []",
}


@pytest.fixture
async def gateway(new_gateway):
    gateway = new_gateway()
    for name, front_matter in ROLES.items():
        gateway.write(f"role-{name}.md", f"---\n{front_matter}\n---\n")
    gateway.add_key("model", model=True, role="careful")
    return await gateway.start()


async def test_a_model_may_send_the_words_and_no_rule(gateway):
    words = {
        "message": "Why.",
        "parseMode": "markdown",
        "operation": "make",
        "actions": [{"id": "go", "label": "Go"}],
        "allowReply": False,
        "cancellable": False,
        "tags": ["ops"],
        "metadata": {"a": 1},
        "risk": "safe",
    }
    for model in (await gateway.register("coder"), "model"):
        assert await try_open(gateway, APPROVAL | words, by=model) == "201"
        for field, value in RULES.items():
            refusal = await try_open(gateway, {**APPROVAL, field: value}, by=model)
            assert refusal == f"422 invalid_input {field}"
        snake_case = await try_open(gateway, {**APPROVAL, "expires_in_ms": 1}, by=model)
        assert snake_case == "422 invalid_input expiresInMs"


async def test_the_rules_come_from_its_record_and_role(gateway):
    agent = await gateway.register("a", role="careful", addressee="cleo", sessionId="s", runId="r")

    row = await gateway.approval(by=agent)

    inherited = {"askedBy": "role:careful", "addressee": "cleo", "sessionId": "s", "runId": "r"}
    assert inherited.items() <= row["context"].items()
    assert row["expiry"] is not None
    for model in (agent, "model"):
        tagged = await try_open(gateway, {**APPROVAL, "tags": ["ops", "payroll"]}, by=model)
        assert tagged == "422 invalid_input tags"


async def test_delegating_sheds_neither_the_risk_floor_nor_the_quota(gateway):
    for top in (await gateway.register("top", role="careful"), "model"):
        child = await gateway.register("child", role="default", by=top)
        leaf = await gateway.register("leaf", by=child)

        raised = await gateway.question(by=leaf, risk="safe")
        higher = await gateway.question(by=top, risk="restricted")
        await gateway.answer(raised, TEXT)

        assert (raised["risk"], raised["humanOnly"]) == ("dangerous", True)
        assert higher["risk"] == "restricted"
        assert await try_open(gateway, QUESTION, by=child) == "429 rate_limited"
        assert await try_open(gateway, APPROVAL, by=child) == "201"


async def test_what_a_role_or_agent_is_not_offered_is_refused(gateway):
    cases = [
        ({"role": "plain"}, ["403 not_offered", "201"]),
        ({"role": "mute"}, ["201", "403 not_offered"]),
        ({"interactive": False}, ["201", "403 not_offered"]),
    ]
    for fields, expected in cases:
        agent = await gateway.register("a", **fields)
        assert [await try_open(gateway, body, agent) for body in (APPROVAL, QUESTION)] == expected


async def test_a_tree_may_have_200_requests_pending(gateway):
    parent = await gateway.register("parent")
    child = await gateway.register("child", by=parent)
    for _ in range(20):
        rows = await asyncio.gather(*(gateway.approval(by=by) for by in (parent, child) * 5))

    assert await try_open(gateway, APPROVAL, by=child) == "429 rate_limited"
    assert await try_open(gateway, APPROVAL, by=await gateway.register("apart")) == "201"
    await gateway.approve(rows[0])
    assert await try_open(gateway, APPROVAL, by=child) == "201"


async def test_a_models_key_that_is_limited_to_sessions_names_one_of_them(new_gateway):
    gateway = new_gateway()
    gateway.add_key("assistant", model=True, sessions=["web-*"])
    await gateway.start()
    body = {"kind": "approval", "title": "Refund?", "sessionId": "batch"}

    assert gist(await gateway.call("POST", "/v1/requests", body, by="assistant")) == "403 scope"
    row = await gateway.approval(by="assistant", sessionId="web-1")
    agent = await gateway.register("helper", by="assistant", sessionId="web-2")

    assert row["context"]["sessionId"] == "web-1"
    assert (await gateway.approval(by=agent))["context"]["sessionId"] == "web-2"
