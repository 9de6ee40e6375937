from gateway.app.loaded_config import LoadedConfig
from gateway.app.wiring import assembled
from gateway.features.agents.service import start_hook_agent
from tests.support.grants import (
    allowed,
    ask,
    change,
    check,
    error_of,
    give,
    listed,
    ok,
    pending,
    read_grant,
    subject_of,
)
from tests.support.waiting import until


async def test_only_what_a_role_holds_and_the_policy_does_not_gate_needs_no_grant(gateway, mailer):
    admin, plain = await gateway.register("Admin", role="admin"), await gateway.register("Plain")

    assert await ok(check(gateway, "crm:read", mailer)) == {"allowed": True}
    assert await allowed(gateway, "crm:read", "ci", agentId=mailer["agentId"])
    assert await allowed(gateway, "hitl:request", plain)
    missing = {"allowed": False, "code": "missing_grant"}
    assert await ok(check(gateway, "email:send", mailer)) == missing
    assert not await allowed(gateway, "crm:read", plain)
    assert not await allowed(gateway, "not:declared", admin)
    assert await pending(gateway) == []


async def test_an_agent_holds_the_grants_of_each_subject_that_it_belongs_to(gateway):
    place = {"sessionId": "s1", "runId": "r1", "subjects": ["workflow:nightly"]}
    parent = await gateway.register("Parent", **place)
    child = await gateway.register("Child", by=parent)
    outsider = await gateway.register("Outsider", role="mailer")
    subjects = [subject_of(parent), "session:s1", "run:r1", "role:default", "workflow:nightly"]
    for number, subject in enumerate(subjects):
        await ok(give(gateway, subject, f"tool:{number}"), 201)

    async def holds(agent):
        return [await allowed(gateway, f"tool:{n}", agent) for n in range(len(subjects))]

    assert await holds(parent) == [True] * 5
    assert await holds(child) == [False, True, True, True, True]
    assert await holds(outsider) == [False] * 5
    for by, subject in ((parent, "workflow:other"), ("ci", "role:admin")):
        call = gateway.call("POST", "/v1/agents", {"name": "X", "subjects": [subject]}, by=by)
        assert (await error_of(call, 422))["param"].startswith("subjects")


async def test_a_hooks_agent_holds_the_hooks_grants(gateway, mailer):
    await ok(give(gateway, "hook:send", "email:send"), 201)

    async with assembled(LoadedConfig.load(gateway.config_path)) as components:
        started = [
            await start_hook_agent(components.ctx, name, "mailer", "", None)
            for name in ("send", "other")
        ]

    agents = [*({"token": each.token} for each in started), mailer]
    assert [await allowed(gateway, "email:send", agent) for agent in agents] == [True, False, False]


async def test_one_keys_session_or_run_never_serves_another_key(gateway):
    place = {"sessionId": "s1", "runId": "r1", "subjects": ["workflow:nightly"]}
    ours = await gateway.register("Ours", **place)
    await ok(give(gateway, "session:s1", "tool:given"), 201)
    theirs = await gateway.register("Theirs", by="other", **place)
    for scope in ("session:s1", "run:r1", "workflow:nightly"):
        await ok(gateway.approve(await ok(ask(gateway, ["tool:asked"], ours, scope=scope), 201)))

    for capability in ("tool:given", "tool:asked"):
        assert await allowed(gateway, capability, ours)
        assert await allowed(gateway, capability, "ci", sessionId="s1")
        assert not await allowed(gateway, capability, theirs)
        assert not await allowed(gateway, capability, "other", sessionId="s1", runId="r1")
    assert await listed(gateway, by=theirs) == await listed(gateway, by="other") == []
    assert (await error_of(give(gateway, "run:r1", "tool:x"), 422))["param"] == "key"
    await ok(give(gateway, "run:r1", "tool:x", key="other"), 201)
    assert [await allowed(gateway, "tool:x", agent) for agent in (ours, theirs)] == [False, True]


async def test_a_grant_expires_and_one_with_no_limit_is_used_first(gateway, mailer):
    counted = await ok(give(gateway, subject_of(mailer), "email:send", maxCalls=1), 201)
    await ok(give(gateway, "role:mailer", "email:send", lifeHours=2), 201)
    brief = await ok(give(gateway, "role:mailer", "crm:write", lifeHours=0.00001), 201)

    assert await allowed(gateway, "email:send", mailer)
    assert (await read_grant(gateway, counted))["calls"] == 0
    (expired,) = await until(lambda: listed(gateway, status="expired"))
    assert expired["grantId"] == brief["grantId"]
    assert not await allowed(gateway, "crm:write", mailer)


async def test_a_miss_opens_one_card_for_each_scope_and_capability(gateway, mailer):
    async def card(capability, by=mailer, **fields):
        return (await ok(check(gateway, capability, by, ask=True, **fields)))["hitlId"]

    first = await card("email:send", reason="The weekly digest")
    assert first == await card("email:send") == await card("email:send", "ci", **_naming(mailer))
    others = [await card("crm:write"), await card("email:send", scope="run:r1")]
    others.append(await card("email:send", "bot"))
    assert len({first, *others}) == 4
    assert (await gateway.read({"hitlId": first}))["payload"]["reason"] == "The weekly digest"

    await ok(gateway.approve({"hitlId": first}))
    assert await ok(check(gateway, "email:send", mailer, ask=True)) == {"allowed": True}
    await ok(gateway.answer({"hitlId": others[0]}, {"actionId": "deny"}))
    assert await card("crm:write") != others[0]


async def test_a_check_speaks_only_for_the_callers_own(gateway, mailer):
    ended = await gateway.register("Ended")
    await ok(gateway.call("POST", f"/v1/agents/{ended['agentId']}/end"))
    for by, fields, param in (
        ("other", _naming(mailer), "agentId"),
        ("ci", _naming(ended), "agentId"),
        (mailer, _naming(ended), "agentId"),
        ("bot", {"agentId": "someone"}, "agentId"),
        (mailer, {"runId": "r2"}, "runId"),
        ("ci", {"ask": True, "scope": "run:r9"}, "scope"),
        (mailer, {"ask": "yes"}, "ask"),
    ):
        assert (await error_of(check(gateway, "a:b", by, **fields), 422))["param"] == param
    await error_of(check(gateway, "a:b", "ada"), 403)
    await error_of(check(gateway, "a:b", "narrow", sessionId="s1"), 403)


async def test_a_live_grant_counts_wherever_a_roles_capability_does(gateway, mailer):
    theirs = await gateway.approval(by="other")

    async def statuses():
        calls = (
            ("POST", "/v1/requests", {"kind": "approval", "title": "Send?"}),
            ("POST", "/v1/agents", {"name": "Child"}),
            ("GET", f"/v1/requests/{theirs['hitlId']}", None),
        )
        return [(await gateway.call(*call, by=mailer)).status_code for call in calls]

    assert await statuses() == [403, 403, 404]
    await ok(give(gateway, "run:r1", "hitl:request", "agent:execute", maxCalls=3), 201)
    reading = await ok(give(gateway, subject_of(mailer), "hitl:read", "hitl:write"), 201)
    assert await statuses() == [201, 201, 200]
    assert await statuses() == [201, 403, 200]
    await error_of(gateway.approve(theirs, mailer), 403)
    await ok(gateway.answer(theirs, {"actionId": "deny"}, mailer))
    await ok(change(gateway, "revoke", reading))
    assert await statuses() == [403, 403, 404]


def _naming(agent):
    return {"agentId": agent["agentId"]}
