import pytest

from tests.support import grants
from tests.support.grants import (
    POLICY,
    THREE,
    allowed,
    ask,
    error_of,
    listed,
    ok,
    pending,
    read_grant,
    subject_of,
)
from tests.support.waiting import until


async def test_any_agent_may_ask_and_it_goes_to_an_owner_at_once(gateway):
    parent = await gateway.register("Lead")
    child = await gateway.register("Mailer", role="mailer", parentId=parent["agentId"])

    row = await ok(ask(gateway, ["email:send", "crm:write"], child, risk="safe"), 201)

    assert (row["requestKind"], row["risk"], row["deliverAt"]) == ("permission", "dangerous", None)
    assert row["grantTerms"] == {"scope": subject_of(child), "lifeHours": 12}
    for by, rule in ((parent, "human_only"), ("ci", "human_only"), ("cleo", "owner_only")):
        assert (await error_of(gateway.approve(row, by), 403))["detail"]["rule"] == rule
    part = {"actionId": "approve", "capabilities": ["crm:write"]}
    await error_of(gateway.answer(row, part, "ada-model"), 403)
    assert await listed(gateway) == []


async def test_the_api_approves_some_capabilities_and_sets_the_life(gateway, mailer):
    row = await ok(ask(gateway, THREE, mailer, scope="session:s1"), 201)
    for bad in (
        {"actionId": "approve", "capabilities": []},
        {"actionId": "approve", "capabilities": ["budget:widen"]},
        {"actionId": "approve", "lifeHours": 0},
        {"actionId": "deny", "lifeHours": 2},
        {"customReply": "yes", "capabilities": THREE},
        {"actionId": "yes"},
    ):
        assert (await error_of(gateway.answer(row, bad), 422))["code"] == "input_response_invalid"

    response = {"actionId": "approve", "capabilities": ["crm:write"], "lifeHours": 1.5}
    outcome = (await ok(gateway.answer(row, response)))["outcome"]

    assert (outcome["verdict"], outcome["label"]) == ("approved_part", "Approved 1 of 3")
    grant = await read_grant(gateway, outcome)
    assert (grant["subject"], grant["key"], grant["hitlId"]) == ("session:s1", "ci", row["hitlId"])
    assert (grant["capabilities"], grants.hours_of(grant)) == (["crm:write"], 1.5)


async def test_only_an_approval_mints_a_grant(gateway, mailer):
    rows = [await ok(ask(gateway, THREE, mailer), 201) for _ in range(3)]

    await ok(gateway.answer(rows[0], {"actionId": "deny"}))
    await ok(gateway.answer(rows[1], {"customReply": "yes, approved"}))
    await ok(gateway.cancel(rows[2]))

    assert await listed(gateway, status="all") == []


async def test_a_bad_grant_request_names_its_field(gateway, mailer):
    approving = {"onTimeout": "default", "defaultResponse": {"actionId": "approve"}}
    for by, fields, param in (
        (mailer, {"capabilities": []}, "capabilities"),
        (mailer, {"capabilities": None}, "capabilities"),
        (mailer, {"capabilities": ["*"]}, "capabilities[0]"),
        (mailer, {"capabilities": ["a:b", "a:b"]}, "capabilities[1]"),
        (mailer, {"reason": " "}, "reason"),
        (mailer, {"lifeHours": "24"}, "lifeHours"),
        (mailer, {"lifeHours": True}, "lifeHours"),
        (mailer, {"lifeHours": 1e30}, "lifeHours"),
        (mailer, {"maxCalls": 0}, "maxCalls"),
        (mailer, {"capabilities": ["hitl:read"], "maxCalls": 1}, "maxCalls"),
        (mailer, {"scope": "s1"}, "scope"),
        (mailer, {"scope": "run:r2"}, "scope"),
        (mailer, {"scope": "role:admin"}, "scope"),
        (mailer, {"scope": "key:ci"}, "scope"),
        (mailer, {"actions": [{"id": "a", "label": "A"}]}, "actions"),
        ("ci", {"scope": "key:other"}, "scope"),
        ("ci", {"scope": "role:nobody"}, "scope"),
        ("ci", {"remember": {"key": "k", "forMs": 1000}}, "remember"),
        ("ci", approving, "defaultResponse"),
    ):
        body = {"capabilities": THREE, **fields}
        assert (await error_of(ask(gateway, by=by, **body), 422))["param"] == param, fields
    await error_of(ask(gateway, THREE, "narrow", sessionId="mine-1", scope="session:s1"), 403)


async def test_a_kinds_fields_are_refused_on_other_kinds(gateway):
    approval = {"kind": "approval", "title": "Go?"}
    question = {"kind": "question", "questions": [{"question": "Where?"}]}
    for body, field, value in (
        (approval, "capabilities", THREE),
        (approval, "lifeHours", 1),
        (question, "capability", "email:send"),
        (question, "reason", "Why not"),
    ):
        call = gateway.call("POST", "/v1/requests", {**body, field: value})
        assert (await error_of(call, 422))["param"] == field

    answer = gateway.answer(await gateway.approval(), {"actionId": "approve", "lifeHours": 1})
    assert (await error_of(answer, 422))["param"] == "lifeHours"


@pytest.mark.parametrize("restarting", [False, True])
async def test_a_pending_requests_risk_follows_the_policy(gateway, restarting):
    grant = await ok(ask(gateway, ["crm:write"]), 201)
    approval = await gateway.approval(capability="budget:widen")
    harmless = await gateway.approval(capability="crm:read")
    assert [row["risk"] for row in (grant, approval, harmless)] == ["moderate", "dangerous", "safe"]
    page = await ok(gateway.call("GET", "/v1/requests", by="ada", sort="risk", limit=1))

    if restarting:
        await gateway.stop()
    grants.write_policy(gateway, {**POLICY, "crm:write": {}, "budget:widen": {"risk": "low"}})
    if restarting:
        await gateway.start()

    async def rated_again():
        rows = await pending(gateway, sort="risk")
        return rows if rows[0]["hitlId"] == grant["hitlId"] else None

    assert [row["risk"] for row in await until(rated_again)] == ["restricted", "safe", "safe"]
    stale = gateway.call("GET", "/v1/requests", by="ada", sort="risk", cursor=page["nextCursor"])
    assert "policy changed" in (await error_of(stale, 422))["message"]


async def test_the_queue_finds_grant_requests_and_never_grants_them_in_bulk(gateway, mailer):
    await gateway.approval()
    row = await ok(ask(gateway, THREE, mailer, title="More rights"), 201)
    by_text = ({"q": "NEWSLETTER"}, {"q": "files:del"})
    for filters in ({"capability": "crm:write"}, {"kind": "permission"}, *by_text):
        assert [found["hitlId"] for found in await pending(gateway, **filters)] == [row["hitlId"]]
    page = await ok(gateway.call("GET", "/v1/requests", by="ada", facets="true"))
    assert page["facets"]["capability"] == dict.fromkeys(THREE, 1)

    order = {"ids": [row["hitlId"]], "verdict": "approve"}
    await ok(gateway.call("POST", "/v1/requests/bulk", order, by="ada"))

    assert not await allowed(gateway, "files:delete", mailer)


async def test_a_revision_says_that_the_grant_already_given_stands(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    older = await ok(gateway.approve(await ok(ask(gateway, THREE), 201)))

    await ok(ask(gateway, THREE[:1], supersedes=older["hitlId"]), 201)

    await telegram.card(f"{older['outcome']['grantId']}, is not revoked")
    assert await allowed(gateway, THREE[2], "ci")


async def test_a_revised_grant_request_shows_how_its_terms_changed(gateway):
    older = await ok(ask(gateway, ["crm:write"], title="More?"), 201)

    newer = await ok(ask(gateway, THREE[:2], title="More?", supersedes=older["hitlId"]), 201)

    changes = {each["field"]: each["diff"] for each in newer["payload"]["revision"]["changes"]}
    assert set(changes) == {"terms", "risk"}
    assert {"+ email:send", "+ lifeHours: 12"} <= set(changes["terms"].splitlines())
