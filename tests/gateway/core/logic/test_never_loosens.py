"""An asker can tighten the rules of its request, and never loosen them."""

import pytest

from tests.support.routes import add_responder, add_route, reaches_tier, rule_of, vouch
from tests.support.turns import add_role

TWO_OWNERS = {"to": ["owners"], "approvalsNeeded": 2}
HOUR_MS = 3_600_000


async def refusal(gateway, by="ci", **fields):
    body = {"kind": "approval", "title": "Pay?", **fields}
    reply = await gateway.call("POST", "/v1/requests", body, by=by)
    assert reply.status_code == 422, reply.text
    return reply.json()["error"]


async def one_owner_is_enough(gateway, row):
    return {200: True, 202: False}[(await gateway.approve(row)).status_code]


async def test_the_default_routes_count_is_a_floor_unless_the_key_lists_another(new_gateway):
    gateway = new_gateway()
    add_route(gateway, "supervisor:*", TWO_OWNERS)
    add_route(gateway, "owners", name="lax")
    add_route(gateway, "person:ada", name="ada")
    add_role(gateway, "easy", capabilities=["hitl:request"], asking={"route": "lax"})
    gateway.add_key("trusted", routes=["lax"])
    await gateway.start()
    agent = await gateway.register("agent", role="easy")
    grant = {"kind": "grant_request", "capabilities": ["email:send"], "reason": "To write"}
    remembered = await gateway.approval(route="lax", remember={"key": "a", "forMs": HOUR_MS})

    assert not await one_owner_is_enough(gateway, await gateway.approval(route="lax"))
    assert not await one_owner_is_enough(gateway, await gateway.approval(by=agent))
    assert not await one_owner_is_enough(gateway, await gateway.open({**grant, "route": "lax"}))
    assert len(remembered["payload"]["actions"]) == 2
    assert await one_owner_is_enough(gateway, await gateway.approval(by="trusted"))
    assert "as the route default does" in (await refusal(gateway, route="ada"))["message"]


async def test_delegating_to_a_role_with_a_laxer_route_lowers_no_count(new_gateway):
    gateway = new_gateway()
    add_route(gateway, TWO_OWNERS, name="payments")
    add_route(gateway, "owners", name="lax")
    add_role(gateway, "easy", capabilities=["hitl:request"], asking={"route": "lax"})
    payer = {"asking": {"route": "payments"}, "delegation": {"roles": ["easy"]}}
    add_role(gateway, "payer", capabilities=["agent:execute"], **payer)
    await gateway.start()
    parent = await gateway.register("parent", role="payer")
    child = await gateway.register("child", by=parent, role="easy")

    assert not await one_owner_is_enough(gateway, await gateway.approval(by=child))


async def test_a_key_that_asks_for_its_agent_keeps_that_roles_lowest_risk(new_gateway):
    gateway = new_gateway()
    add_role(gateway, "payer", asking={"riskFloor": "dangerous"})
    await gateway.start()
    agent = await gateway.register("payer", role="payer")

    assert (await gateway.question(agentId=agent["agentId"], risk="safe"))["risk"] == "dangerous"


@pytest.mark.parametrize("reviser", ["key", "agent"])
async def test_a_revision_keeps_the_rules_of_what_it_replaces(new_gateway, reviser):
    gateway = new_gateway()
    gateway.config["people"][2]["owner"] = True
    add_route(gateway, "owners", name="payments")
    await gateway.start()
    agent = await gateway.register("payer")
    rules = {"route": "payments", "approvalsNeeded": 2, "notBy": ["cleo"], "risk": "restricted"}
    first = await gateway.approval(agentId=agent["agentId"], claimWithinMs=HOUR_MS, **rules)
    await gateway.approve(first)
    by = agent if reviser == "agent" else "ci"

    second = await gateway.approval(by=by, supersedes=first["hitlId"], risk="safe")
    third = await gateway.approval(by=by, supersedes=second["hitlId"])

    assert (third["route"], third["risk"]) == ("payments", "restricted")
    assert rule_of(await gateway.approve(third, by="cleo")) == "separation"
    assert not await one_owner_is_enough(gateway, third)
    assert (await gateway.approve(third, by="bob")).json()["claim"]["staleAt"]


async def test_a_revision_may_tighten_but_not_change_route_or_become_a_question(new_gateway):
    gateway = new_gateway()
    add_route(gateway, "owners", name="payments")
    add_route(gateway, "owners", name="lax")
    await gateway.start()
    first = await gateway.approval()
    second = await gateway.approval(supersedes=first["hitlId"], route="payments", approvalsNeeded=2)
    question = {"kind": "question", "questions": [{"question": "Pay?"}]}

    assert (await refusal(gateway, supersedes=second["hitlId"], route="lax"))["param"] == "route"
    assert (await refusal(gateway, supersedes=second["hitlId"], **question))["param"] == "kind"
    assert (await gateway.read(second))["requestStatus"] == "pending"


async def test_a_webhook_brings_one_approval_however_many_tiers_name_it(receiver, new_gateway):
    gateway = new_gateway()
    add_responder(gateway, receiver)
    vouching = {"to": ["webhook:tickets"], "people": True}
    add_route(gateway, vouching, {**vouching, "to": ["webhook:tickets", "owners"]})
    add_route(gateway, vouching, vouching, name="alone")
    await gateway.start()
    row = await gateway.approval(approvalsNeeded=2)

    assert await vouch(gateway, receiver, row, "ada", tier=0) == 202
    assert await vouch(gateway, receiver, row, "bob", tier=1) == 403
    assert (await gateway.approve(row, by="bob")).status_code == 200
    assert "only 1" in (await refusal(gateway, route="alone", approvalsNeeded=2))["message"]


async def test_running_out_of_time_takes_an_approval_to_no_owner_outside_its_route(new_gateway):
    gateway = new_gateway()
    add_route(gateway, {"to": ["person:bob"], "timeout": "1ms"})
    add_route(gateway, "person:bob", "owners", name="bob-first")
    await gateway.start()
    escalating = {"onTimeout": "escalate", "expiresInMs": HOUR_MS}

    row = await reaches_tier(gateway, await gateway.approval(**escalating), 1)
    hurried = await refusal(gateway, route="bob-first", onTimeout="escalate", expiresInMs=1)

    assert rule_of(await gateway.approve(row, by="ada")) == "tier"
    assert (await gateway.approve(row, by="bob")).status_code == 200
    assert hurried["param"] == "expiresInMs"
    await gateway.approval(route="bob-first", **escalating)
