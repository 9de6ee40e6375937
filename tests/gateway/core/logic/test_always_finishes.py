"""A request that is accepted can be decided, whichever of its tiers let their time run out."""

import pytest

from tests.support.routes import (
    add_responder,
    add_route,
    add_supervisors,
    asked,
    escalate,
    reaches_tier,
    rule_of,
    vouch,
)

BRIEF = {"timeout": "50ms"}
VOUCHING = {"to": ["webhook:tickets"], "people": True}


async def test_an_owner_whose_tier_lapsed_is_asked_again_beside_the_last(telegram, new_gateway):
    gateway = new_gateway(telegram)
    gateway.config["people"][2]["owner"] = True
    add_route(gateway, {"to": ["person:ada"], "approvalsNeeded": 2, **BRIEF}, "person:bob")
    await gateway.start()
    row = await reaches_tier(gateway, await gateway.approval(), 1)

    assert rule_of(await gateway.approve(row, by="cleo")) == "tier"
    assert (await gateway.approve(row, by="bob")).status_code == 202
    assert (await gateway.approve(row, by="ada")).json()["approvals"]["by"] == ["bob", "ada"]


async def test_a_last_tier_with_owners_enough_asks_no_one_else(new_gateway):
    gateway = new_gateway()
    add_route(gateway, {"to": ["person:ada"], **BRIEF}, "person:bob")
    await gateway.start()
    row = await reaches_tier(gateway, await gateway.approval(), 1)

    assert rule_of(await gateway.approve(row, by="ada")) == "tier"


async def test_it_moves_on_once_its_tier_has_approved_and_survives_an_edit(new_gateway):
    gateway = new_gateway()
    add_route(gateway, "person:ada", "person:bob")
    await gateway.start()
    row = await gateway.approval(approvalsNeeded=2)
    edited = {"actionId": "approve", "data": {"amount": 5}}

    assert (await gateway.approve(row, by="ada")).json()["tier"] == 1
    assert (await gateway.answer(row, edited, by="bob")).status_code == 202
    assert (await gateway.answer(row, edited, by="ada")).status_code == 200


async def test_a_last_tier_of_machines_does_not_keep_it_for_ever(new_gateway):
    gateway = new_gateway()
    add_route(gateway, "owners", "key:other")
    await gateway.start()
    row = await gateway.approval()
    await escalate(gateway, row, "ada")

    assert (await gateway.approve(row, by="bob")).status_code == 200


@pytest.mark.parametrize(
    "tiers", [(VOUCHING, {"to": ["person:bob"]}), ({"to": ["person:bob"]}, VOUCHING)]
)
async def test_a_webhook_and_an_owner_add_up_after_either_lapsed(receiver, new_gateway, tiers):
    gateway = new_gateway()
    add_responder(gateway, receiver)
    add_route(gateway, {**tiers[0], **BRIEF}, tiers[1])
    await gateway.start()
    row = await gateway.approval(approvalsNeeded=2)

    assert await vouch(gateway, receiver, row, "ada", tier=1) == 202
    assert (await gateway.approve(row, by="bob")).status_code == 200


async def test_a_webhook_whose_approval_an_edit_cleared_is_asked_again(receiver, new_gateway):
    gateway = new_gateway()
    add_responder(gateway, receiver)
    add_route(gateway, VOUCHING, "person:bob")
    await gateway.start()
    row = await gateway.approval(approvalsNeeded=2)
    assert await vouch(gateway, receiver, row, "ada", tier=0) == 202

    await gateway.answer(row, {"actionId": "approve", "data": {"amount": 5}}, by="bob")

    assert (await asked(receiver, row, tier=1))["request"]["approvals"]["by"] == ["bob"]


async def test_a_question_that_its_route_could_only_advise_on_is_refused(new_gateway):
    gateway = new_gateway()
    add_supervisors(gateway, "junior", maxRisk="safe")
    add_route(gateway, "supervisor:*")
    await gateway.start()
    question = {"kind": "question", "questions": [{"question": "Which region?"}]}
    schema = {"properties": {"key": {"type": "string", "writeOnly": True}}}
    secret = {"kind": "input", "title": "Which key?", "responseSchema": schema}

    for ask in ({**question, "risk": "moderate"}, {**question, "risk": "dangerous"}, secret):
        refused = await gateway.call("POST", "/v1/requests", ask)

        assert refused.status_code == 422, ask
        assert "Nobody on the route default may answer" in refused.text
    await gateway.question(risk="safe")
    await gateway.question(risk="dangerous", onTimeout="escalate")
