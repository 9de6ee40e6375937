"""Registering agents, and ending them."""

from tests.support.outcomes import APPROVAL, QUESTION, gist, try_open


async def try_register(gateway, by="ci", **fields):
    return gist(await gateway.call("POST", "/v1/agents", {"name": "a", **fields}, by=by))


async def end(gateway, agent, by="ci", **body):
    return gist(await gateway.call("POST", f"/v1/agents/{agent['agentId']}/end", body, by=by))


async def test_an_agent_sets_only_its_childs_name_task_and_an_allowed_role(new_gateway):
    gateway = new_gateway()
    gateway.write(
        "role-lead.md", "---\ncapabilities: [agent:execute]\ndelegation: {roles: [help]}\n---\n"
    )
    gateway.write("role-help.md", "---\ncapabilities: []\n---\n")
    await gateway.start()
    lead, plain = await gateway.register("lead", role="lead"), await gateway.register("plain")
    claims = {
        "parentId": plain["agentId"],
        "chat": "ops",
        "addressee": "cleo",
        "business": False,
        "interactive": True,
        "sessionId": "s",
        "runId": "r",
        "role": "default",
    }

    for field, value in claims.items():
        assert await try_register(gateway, lead, **{field: value}) == f"422 invalid_input {field}"
    assert await try_register(gateway, plain, role="lead") == "422 invalid_input role"
    assert await try_register(gateway, role="unheard-of") == "422 invalid_input role"
    helper = await gateway.register("helper", by=lead, role="help", task="t", interactive=False)
    assert await try_register(gateway, helper) == "403 not_offered"
    same_role = await gateway.register("helper", by=lead)
    assert (await gateway.question(by=same_role))["context"]["role"] == "lead"


async def test_a_child_of_an_agent_that_is_not_interactive_cannot_ask_for_it(gateway):
    child = await gateway.register("child", by=await gateway.register("job", interactive=False))

    assert await try_open(gateway, QUESTION, by=child) == "403 not_offered"


async def test_a_key_cannot_claim_another_keys_agent(gateway):
    theirs = await gateway.register("theirs", by="other")
    agent_id = theirs["agentId"]

    assert await try_register(gateway, parentId=agent_id) == "422 invalid_input parentId"
    assert await try_open(gateway, {**APPROVAL, "agentId": agent_id}) == "422 invalid_input agentId"
    assert await end(gateway, theirs) == "404 not_found"


async def test_a_tree_may_be_32_deep(gateway):
    agent = "ci"
    for _ in range(32):
        agent = await gateway.register("deeper", by=agent)

    assert await try_register(gateway, agent) == "422 invalid_input parentId"


async def test_a_token_reaches_only_itself_and_its_descendants(gateway):
    root = await gateway.register("root")
    child, sibling = [await gateway.register(name, by=root) for name in ("child", "sibling")]
    leaf = await gateway.register("leaf", by=child)

    for target, status in ((child, 200), (leaf, 200), (root, 404), (sibling, 404)):
        for route in ("", "/inbox"):
            reply = await gateway.call("GET", f"/v1/agents/{target['agentId']}{route}", by=child)
            assert reply.status_code == status
    assert [await end(gateway, it, by=child) for it in (root, sibling)] == ["404 not_found"] * 2
    assert await end(gateway, leaf, by=child) == "200"


async def test_ending_revokes_cancels_what_blocks_and_releases_what_was_held(
    gateway_on_each_database,
):
    gateway = gateway_on_each_database
    parent = await gateway.register("parent")
    child = await gateway.register("child", by=parent)
    leaf = await gateway.register("leaf", by=child)
    blocking, detached = await gateway.question(by=parent), await gateway.approval(by=parent)
    held_for_it, held_below = await gateway.question(by=child), await gateway.question(by=leaf)

    assert await end(gateway, parent, by=parent) == "200"

    assert await try_open(gateway, APPROVAL, by=parent) == "401 unauthorized"
    standing = await gateway.call("GET", f"/v1/agents/{parent['agentId']}", wait=300)
    assert standing.json()["status"] == "ended"
    orphaned = await gateway.question(by=child)
    rows = [await gateway.read(r) for r in (blocking, detached, held_for_it, held_below, orphaned)]
    assert [row["requestStatus"] for row in rows] == ["cancelled"] + ["pending"] * 4
    assert [row["delivery"]["state"] for row in rows[2:]] == ["inbox_only", "held", "inbox_only"]

    assert await end(gateway, parent, subtree=True) == "200"
    assert await try_open(gateway, APPROVAL, by=leaf) == "401 unauthorized"
    assert (await gateway.read(held_below))["requestStatus"] == "cancelled"
