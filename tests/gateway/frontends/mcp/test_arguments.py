"""What tools say that they take, and what a model is told when it sends something else."""

import jsonschema_rs

from tests.support.grants import pending
from tests.support.mcp import REGION, over_http, token_for

NESTED = {}
for _ in range(40):
    NESTED = {"deeper": NESTED}

MISTAKES = [
    ("AskUserQuestion", {}, "questions"),
    ("AskUserQuestion", {"questions": "Which?"}, "questions"),
    ("AskUserQuestion", {"questions": [{"question": " "}]}, "questions[0].question"),
    ("AskUserQuestion", {"questions": REGION, "wait": 301}, "wait"),
    ("AskUserQuestion", {"questions": REGION, "wait": "soon"}, "wait"),
    ("AskUserQuestion", {"questions": REGION, "kind": "approval"}, "kind"),
    ("hitl_request_approval", {"titel": "Deploy?"}, "titel"),
    ("hitl_request_approval", {"title": "x" * 301}, "title"),
    ("hitl_request_approval", {"title": "Deploy?", "addressee": "cleo"}, "addressee"),
    ("hitl_request_approval", {"title": "Deploy?", "questions": REGION}, "questions"),
    ("hitl_request_approval", {"title": "Deploy?", "metadata": NESTED}, "metadata"),
    ("hitl_request_approval", {"title": "Deploy?", "idempotencyKey": ""}, "idempotencyKey"),
    ("hitl_request_clarification", {}, "intent"),
    ("hitl_request_clarification", {"intent": "mood"}, "intent"),
    ("hitl_get", {}, "hitlId"),
    ("hitl_get", {"hitlId": "a\x00b"}, "hitlId"),
    ("hitl_get", {"hitlId": "hitl_1", "full": True}, "full"),
    ("hitl_list", {"limit": 0}, "limit"),
    ("hitl_list", {"status": ["open"]}, "status"),
    ("hitl_list", {"q": {"text": "x"}}, "q"),
    ("hitl_respond", {"hitlId": "hitl_1", "answers": "eu"}, "answers"),
    ("agent_create", {"name": "scout", "chat": "ops"}, "chat"),
    ("agent_await", {"wait": 1}, "agent_id"),
    ("agent_answer", {"agent_id": "agt_1"}, "answer"),
    ("grant_list", {"status": "fresh"}, "status"),
    ("grant_list_declarations", {"role": "lead"}, "role"),
]


async def test_a_bad_argument_is_a_tool_error_that_names_the_field(gateway):
    async with over_http(gateway, await gateway.register("agent")) as model:
        for tool, arguments, field in MISTAKES:
            error = await model.error(tool, **arguments)
            assert error["param"] == field, (tool, error)
            assert field in error["message"]
    assert await pending(gateway) == []


async def test_what_no_client_library_would_send_is_refused_too(gateway):
    agent = await gateway.register("agent")
    headers = {"Authorization": f"Bearer {token_for(agent)}", "Content-Type": "application/json"}

    async def with_metadata(value):
        arguments = f'{{"title": "Deploy?", "metadata": {{"it": {value}}}}}'
        params = f'{{"name": "hitl_request_approval", "arguments": {arguments}}}'
        body = f'{{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {params}}}'
        return await gateway.http.post("/mcp", content=body, headers=headers)

    for number in ("NaN", "1e999"):
        result = (await with_metadata(number)).json()["result"]
        assert result["structuredContent"]["error"]["param"] == "metadata"
    for broken in ('"\\ud800"', "{", "[" * 5000):
        assert (await with_metadata(broken)).status_code == 400
    assert (await with_metadata(f'"{"x" * 2**20}"')).status_code == 413
    assert await pending(gateway) == []


async def test_schemas_are_flat_and_list_only_what_this_caller_may_set(new_gateway):
    gateway = new_gateway()
    gateway.add_key("model", model=True, sessions=["chat-*"])
    await gateway.start()
    async with over_http(gateway, await gateway.register("agent")) as model:
        tools = await model.tools()
    async with over_http(gateway, "model") as model:
        assert "sessionId" in (await model.tools())["AskUserQuestion"].input_schema["properties"]
        await model.call("AskUserQuestion", questions=REGION, sessionId="chat-1", wait=0)

    for tool in tools.values():
        assert jsonschema_rs.meta.is_valid(tool.input_schema)
        assert "$ref" not in str(tool.input_schema)
        assert "attachments" not in tool.input_schema["properties"]
    asking = tools["AskUserQuestion"].input_schema
    assert jsonschema_rs.is_valid(asking, {"questions": REGION, "wait": 5})
    assert asking["required"] == ["questions"]
    assert {"kind", "sessionId", "expiresInMs", "actions"}.isdisjoint(asking["properties"])
    clarifying = tools["hitl_request_clarification"]
    assert "title" not in clarifying.input_schema["properties"]
    assert "timeframe" in clarifying.description
    assert tools["agent_answer"].input_schema["required"] == ["agent_id", "answer"]
