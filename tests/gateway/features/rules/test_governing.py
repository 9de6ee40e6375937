"""The operator's rules govern a new request, and its asker cannot go round them."""

import pytest

from tests.support.gateway import token_of

BIG = {
    "name": "big-refunds",
    "when": 'key == "ci" && call.name == "refund" && call.arguments.eur > 500',
    "to": ["group:finance"],
    "approvalsNeeded": 2,
}
NO_DROPS = {
    "name": "no-drops",
    "when": 'operation.contains("DROP TABLE") || title.contains("DROP TABLE")',
    "deny": "Tables are dropped by hand.",
}
DEPLOYS = {"name": "deploys", "when": '"production" in tags', "route": "deploys", "risk": "high"}
LEGAL = {"name": "legal", "when": '"legal" in tags', "to": ["person:cleo"]}
PAIRS = {"name": "pairs", "when": '"pair" in tags', "approvalsNeeded": 2}


def refund(eur):
    return {"name": "refund", "arguments": {"eur": eur}}


@pytest.fixture
def team(new_gateway):
    """Not started yet. cleo and dan, who are no owners, are finance."""

    def make(*chats):
        gateway = new_gateway(*chats)
        for person in gateway.config["people"][2:]:
            person["groups"] = ["finance"]
        gateway.config["routes"] = {
            "small": [{"to": ["person:bob"]}],
            "deploys": [{"to": ["person:dan"]}],
        }
        gateway.config["rules"] = [NO_DROPS, BIG, DEPLOYS, LEGAL, PAIRS]
        return gateway

    return make


async def refusal(gateway, **fields):
    body = {"kind": "approval", "title": "Go?", **fields}
    reply = await gateway.call("POST", "/v1/requests", body)
    assert reply.status_code == 422, reply.text
    return reply.json()["error"]


async def test_the_first_rule_that_holds_says_who_approves_whatever_the_asker_chose(team):
    gateway = await team().start()

    row = await gateway.approval(
        call=refund(5000), tags=["production"], route="small", approvalsNeeded=1
    )
    assert (row["rule"], row["route"], row["approvals"]["needed"]) == ("big-refunds", None, 2)
    assert (await gateway.approve(row, by="bob")).status_code == 403
    assert (await gateway.approve(row, by="cleo")).status_code == 202
    assert (await gateway.approve(row, by="dan")).json()["approved"]

    small = await gateway.approval(call=refund(500), route="small")
    assert (small["rule"], small["route"]) == (None, "small")

    deploy = await gateway.approval(tags=["production"], risk="safe", route="small")
    assert (deploy["rule"], deploy["route"], deploy["risk"]) == ("deploys", "deploys", "dangerous")
    assert (await gateway.approve(deploy, by="dan")).json()["approved"]
    assert (await gateway.approval(tags=["production"], risk="restricted"))["risk"] == "restricted"
    # The same route gives dan nothing when it is the asker who chooses it.
    assert "none could give it" in (await refusal(gateway, route="deploys"))["message"]

    pair = await gateway.approval(tags=["pair"], route="small")
    assert (pair["rule"], pair["route"], pair["approvals"]["needed"]) == ("pairs", None, 2)
    assert (await gateway.approve(pair, by="cleo")).status_code in (403, 404)

    assert (await refusal(gateway, call=refund(900), notBy=["dan"]))["message"] == (
        "This needs the approval of 2 people, as the rule big-refunds does, but only 1 could "
        "give it. Shut out fewer, or have the rule big-refunds name more people."
    )


async def test_a_condition_that_cannot_be_evaluated_refuses_the_request(team):
    gateway = await team().start()
    for call in (refund("5000"), refund(None), refund(10**400), {"name": "refund"}):
        error = await refusal(gateway, call=call, tags=["production"])
        assert (error["code"], error["detail"]) == ("rule_error", {"rule": "big-refunds"})
        assert "big-refunds" in error["message"]
        assert "5000" not in error["message"]
    assert "hitlId" not in (await gateway.call("GET", "/v1/requests", by="ada")).text

    # A retry still gets the request that it opened before the rule was written.
    body = {"kind": "approval", "title": "Go?", "call": {"name": "pay"}}
    once = {"Idempotency-Key": "once"}
    first = await gateway.call("POST", "/v1/requests", body, headers=once)
    gateway.config["rules"].append({**PAIRS, "name": "new", "when": "call.arguments.eur > 1"})
    await gateway.reload()
    again = await gateway.call("POST", "/v1/requests", body, headers=once)
    assert (again.status_code, again.json()["hitlId"]) == (200, first.json()["hitlId"])
    assert (await refusal(gateway, **body))["code"] == "rule_error"


async def test_a_revision_is_judged_afresh_and_keeps_its_floors(team):
    gateway = await team().start()
    small = await gateway.approval(call=refund(400), route="small")
    big = await gateway.approval(call=refund(4000), supersedes=small["hitlId"])
    assert (big["rule"], big["route"], big["approvals"]["needed"]) == ("big-refunds", None, 2)
    assert (await gateway.approve(big, by="bob")).status_code == 403

    stuck = await refusal(gateway, call=refund(400), supersedes=big["hitlId"], notBy=["bob"])
    assert "cancel that request and ask afresh" in stuck["message"]
    again = await gateway.approval(call=refund(400), supersedes=big["hitlId"])
    assert (again["rule"], again["approvals"]["needed"]) == (None, 2)

    deploy = await gateway.approval(tags=["production"], notBy=["bob"])
    plain = await gateway.approval(supersedes=deploy["hitlId"])
    assert (plain["rule"], plain["route"]) == (None, None)
    assert (plain["risk"], plain["notBy"]) == ("dangerous", ["bob"])


async def test_only_those_whom_a_rule_names_answer_its_question(team):
    gateway = team()
    await gateway.start()
    parent = await gateway.register("parent")
    child = await gateway.register("child", parentId=parent["agentId"])
    held = await gateway.question(by=child)
    assert held["tier"] is None
    row = await gateway.question(by=child, tags=["legal"])
    assert row["tier"] == 0
    assert (await gateway.answer(row, {"customReply": "Yes"}, by=parent)).status_code == 403

    question = {"kind": "question", "questions": [{"question": "Sign?"}], "tags": ["legal"]}
    by_default = {"onTimeout": "default", "defaultResponse": {"customReply": "Yes"}}
    error = await refusal(gateway, **question, **by_default, expiresInMs=1)
    assert (error["param"], "legal" in error["message"]) == ("defaultResponse", True)

    escalated = await gateway.open({**question, "onTimeout": "escalate", "expiresInMs": 60_000})
    stored = await gateway.ctx.read(lambda tables: tables.requests.get(escalated["hitlId"]))
    assert [stage.to for stage in stored.rules.stages] == [("person:cleo",)] * 2


async def test_a_grant_stays_with_the_owners_under_a_rule_that_names_none(team):
    gateway = await team().start()
    asked = {"kind": "grant_request", "capabilities": ["db:write"], "reason": "To migrate."}
    row = await gateway.open({**asked, "tags": ["legal"], "scope": "key:ci"})
    assert row["rule"] == "legal"
    assert (await gateway.approve(row, by="cleo")).status_code in (403, 404)
    assert (await gateway.approve(row, by="ada")).json()["outcome"]["granted"]


async def test_conditions_see_what_redaction_hides(team):
    gateway = team()
    hidden = {"name": "no-tokens", "when": 'operation.contains("-0123456789")', "deny": "No."}
    gateway.config["rules"].append(hidden)
    await gateway.start()
    row = await gateway.approval(operation=f"login {token_of('other')}")
    assert (row["rule"], row["payload"]["operation"]) == ("no-tokens", "login [redacted]")
    assert (await gateway.approval(operation="SELECT 1;\0DROP TABLE a"))["rule"] == "no-drops"
    tool_call = {"name": "Bash", "arguments": {"command": "psql -c 'DROP TABLE a'"}}
    assert (await gateway.approval(call=tool_call))["rule"] == "no-drops"
