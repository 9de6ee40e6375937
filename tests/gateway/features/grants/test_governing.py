from tests.support.grants import (
    allowed,
    ask,
    change,
    error_of,
    give,
    listed,
    ok,
    read_grant,
    subject_of,
)


def end_run(gateway, run_id, by="ci", **body):
    return gateway.call("POST", f"/v1/runs/{run_id}/end", body, by=by)


async def test_only_an_owner_changes_grants_by_default(gateway, mailer):
    grant = await ok(give(gateway, "role:mailer", "email:send"), 201)
    admin = await gateway.register("Admin", role="admin")

    for by in ("ci", "cleo", "bot", mailer, admin):
        await error_of(give(gateway, "role:mailer", "email:send", by=by), 403)
        await error_of(change(gateway, "extend", grant, by, lifeHours=1), 403)
        await error_of(change(gateway, "revoke", grant, by), 403)
    await error_of(give(gateway, "role:mailer", "email:send", by="ada-model"), 403)
    await error_of(change(gateway, "extend", grant, "ada-model", lifeHours=1), 403)
    assert await listed(gateway) == [grant]

    revoked = await ok(change(gateway, "revoke", grant, "ada-model"))
    assert await ok(change(gateway, "revoke", grant)) == revoked
    await error_of(change(gateway, "extend", grant, lifeHours=1), 409)


async def test_an_agent_that_may_govern_stays_within_its_limits(gateway, mailer):
    own = await ok(give(gateway, subject_of(mailer), "governance:write", maxCalls=3), 201)
    beyond = [
        ("role:default", "budget:widen"),
        ("role:default", "loop:auto_accept"),
        ("role:default", "governance:write"),
        ("person:cleo", "crm:write"),
    ]
    for subject, capability in beyond:
        owners = await ok(give(gateway, subject, capability), 201)
        await error_of(give(gateway, subject, "crm:read", capability, by=mailer), 403)
        refusal = await error_of(change(gateway, "extend", owners, mailer, lifeHours=1), 403)
        assert refusal["detail"] == {"rule": "governance_limit"}
        await ok(change(gateway, "revoke", owners))
    await error_of(change(gateway, "extend", own, mailer, maxCalls=100), 403)
    await error_of(give(gateway, "role:default", "crm:write", by=mailer, lifeHours=721), 403)

    grant = await ok(give(gateway, "role:default", "crm:write", by=mailer, lifeHours=700), 201)
    await error_of(change(gateway, "extend", grant, mailer, lifeHours=21), 403)
    await ok(change(gateway, "extend", grant, mailer, lifeHours=20))
    await ok(change(gateway, "revoke", grant, mailer))

    assert grant["grantedBy"] == subject_of(mailer)
    assert (await read_grant(gateway, own))["status"] == "spent"
    await error_of(give(gateway, "role:default", "crm:write", by=mailer), 403)


async def test_each_credential_reads_only_the_grants_that_concern_it(gateway, mailer):
    theirs = await gateway.register("Theirs", by="other")
    subjects = [subject_of(mailer), "role:mailer", subject_of(theirs), "key:ci"]
    given = [await ok(give(gateway, s, f"Tool:{n}"), 201) for n, s in enumerate(subjects)]

    async def seen(by, **filters):
        return [given.index(grant) for grant in await listed(gateway, by, **filters)]

    assert await seen("ada") == [3, 2, 1, 0]
    assert [await seen(by) for by in (mailer, "ci", "other", "cleo")] == [[1, 0], [3, 0], [2], []]
    assert await seen("ada", subject="role:mailer") == await seen("ada", capability="Tool:1") == [1]
    assert await seen("ada", capability="tool:1") == []
    page = await ok(gateway.call("GET", "/v1/grants", by="ada", limit=3))
    assert await seen("ada", cursor=page["nextCursor"]) == [0]
    await error_of(gateway.call("GET", f"/v1/grants/{given[2]['grantId']}", by=mailer), 404)


async def test_the_declarations_are_the_policy_and_what_each_role_holds(gateway, mailer):
    declared = await ok(gateway.call("GET", "/v1/grants/declarations", by=mailer))

    assert declared["roles"]["mailer"] == ["crm:read", "email:send"]
    assert declared["capabilities"]["hitl:request"]["risk"] == "safe"
    assert declared["capabilities"]["email:send"] == {
        "risk": "dangerous",
        "approval": True,
        "adminOnly": False,
        "lifeHours": 12,
        "description": "Send mail as us.",
    }


async def test_a_supervisor_is_never_taken_for_the_key_behind_a_grant(new_gateway):
    gateway = new_gateway()
    gateway.config["keys"] = [key for key in gateway.config["keys"] if key["name"] != "other"]
    gateway.add_key("boss", supervisor={})
    await gateway.start()

    assert (await ok(give(gateway, "session:new", "a:b"), 201))["key"] == "ci"
    refusal = await error_of(give(gateway, "session:new", "a:b", key="boss"), 422)
    assert refusal["message"] == "key must name an asking key: ci."


async def test_bad_input_names_its_field(gateway):
    grant = await ok(give(gateway, "role:mailer", "email:send"), 201)
    for call, param in (
        (give(gateway, "mailer", "a:b"), "subject"),
        (give(gateway, "run:a\0b", "a:b"), "subject"),
        (give(gateway, "role:nobody", "a:b"), "subject"),
        (give(gateway, "agent:agt_nobody", "a:b"), "subject"),
        (give(gateway, "session:new", "a:b"), "key"),
        (give(gateway, "key:ci", "a:b", key="other"), "key"),
        (give(gateway, "role:mailer"), "capabilities"),
        (give(gateway, "role:mailer", "a:b", lifeHours=None), "lifeHours"),
        (change(gateway, "extend", grant), "lifeHours"),
        (change(gateway, "extend", grant, lifeHours=87_600), "lifeHours"),
        (change(gateway, "extend", grant, maxCalls=1), "maxCalls"),
        (gateway.call("GET", "/v1/grants", status="dead"), "status"),
        (gateway.call("GET", "/v1/grants", cursor="x"), "cursor"),
        (gateway.call("GET", "/v1/grants", limit=201), "limit"),
    ):
        assert (await error_of(call, 422))["param"] == param
    await error_of(change(gateway, "revoke", {"grantId": "grant_none"}), 404)


async def test_a_runs_grants_and_blocking_requests_end_with_it(gateway):
    run = "deploy/42"
    agent = await gateway.register("Deployer", runId=run)
    grant = await ok(give(gateway, f"run:{run}", "email:send"), 201)
    blocking, theirs = (
        await gateway.question(by=agent),
        await gateway.question(by="other", runId=run),
    )
    detached = await ok(ask(gateway, ["crm:write"], agent, scope=f"run:{run}"), 201)
    for call in (change(gateway, "revoke", grant), change(gateway, "extend", grant, lifeHours=1)):
        assert f"POST /v1/runs/{run}/end" in (await error_of(call, 409))["message"]
    for by, body in ((agent, {}), ("cleo", {}), ("other", {"key": "ci"})):
        await error_of(end_run(gateway, run, by, **body), 403)

    ended = await ok(end_run(gateway, run))

    assert (ended["cancelled"], ended["grantsEnded"]) == ([blocking["hitlId"]], [grant["grantId"]])
    assert not await allowed(gateway, "email:send", agent)
    late = (await ok(gateway.approve(detached)))["outcome"]
    assert (await read_grant(gateway, late))["status"] == "ended"
    assert not await allowed(gateway, "crm:write", agent)
    again = ask(gateway, ["crm:write"], agent, scope=f"run:{run}")
    assert (await error_of(again, 409))["code"] == "run_ended"
    by_owner = await ok(end_run(gateway, run, "ada", key="other"))
    assert by_owner["cancelled"] == [theirs["hitlId"]]


async def test_a_key_that_is_limited_to_sessions_approves_no_wider_grant(new_gateway):
    gateway = new_gateway()
    gateway.add_key("ada-web", person="ada", sessions=["web-*"])
    await gateway.start()
    body = {"kind": "grant_request", "capabilities": ["a:b"], "reason": "To work."}

    async def approval_of(scope):
        row = await gateway.open({**body, "sessionId": "web-1", "scope": scope})
        return (await gateway.approve(row, by="ada-web")).status_code

    scopes = ("role:default", "session:batch", "session:web-1")
    assert [await approval_of(scope) for scope in scopes] == [403, 403, 200]
