"""Which route a request gets, and how it moves through tiers of people."""

import asyncio

import pytest

from tests.support.hooks import add_hook, written
from tests.support.routes import add_route, escalate, pick, reaches_tier, rule_of


async def test_the_route_is_the_requests_else_its_roles_else_the_default(new_gateway):
    gateway = new_gateway()
    for name in ("default", "careful", "quick"):
        add_route(gateway, "owners", name=name)
    gateway.add_key("limited", routes=["quick", "careful"])
    gateway.add_key("quick-only", routes=["quick"])
    role = (
        "---\ncapabilities: ['*']\nasking: {route: careful}\ndelegation: {roles: [default]}\n---\n"
    )
    gateway.write("role-payer.md", role)
    await gateway.start()
    payer = await gateway.register("payer", role="payer")
    helper = await gateway.register("helper", by=payer, role="default")
    confined = await gateway.register("payer", role="payer", by="quick-only")

    askers = ("ci", payer, helper, "limited", confined)
    routes = [(await gateway.approval(by=asker))["route"] for asker in askers]

    assert routes == ["default", "careful", "careful", "quick", "quick"]
    assert (await gateway.approval(by="limited", route="careful"))["route"] == "careful"
    body = {"kind": "approval", "title": "Pay?", "route": "default"}
    assert rule_of(await gateway.call("POST", "/v1/requests", body, by="limited")) == "scope"
    by_model = await gateway.call("POST", "/v1/requests", body, by=payer)
    assert (by_model.status_code, by_model.json()["error"]["param"]) == (422, "route")


@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"route": "nope"}, "route"),
        ({"startedBy": "ci"}, "startedBy"),
        ({"notBy": ["zed"]}, "notBy"),
    ],
)
async def test_an_unknown_name_is_refused(gateway, fields, param):
    body = {"kind": "approval", "title": "Pay?", **fields}
    error = (await gateway.call("POST", "/v1/requests", body)).json()["error"]
    assert (error["code"], error["param"]) == ("invalid_input", param)


async def test_a_card_follows_its_tiers_and_old_buttons_decide_nothing(chat, new_gateway):
    gateway = new_gateway(chat)
    add_route(gateway, {"to": ["person:cleo", "person:dan"]}, "person:bob", "owners")
    await gateway.start()
    row = await gateway.question("Roll back?", ["yes", "no"])
    for_cleo = await chat.card("Roll back?", chat.dm("cleo"))
    for_dan = await chat.card("Roll back?", chat.dm("dan"))
    assert "moves to the next tier" in for_cleo.text

    await chat.press(for_cleo, "Escalate", by="cleo")
    for_bob = await chat.card("“cleo” passed this on", chat.dm("bob"))
    assert "Passed on" in (await chat.closed(for_dan)).text
    await chat.press(for_dan, "yes", by="dan")
    await chat.told("dan", "does not name you")
    await chat.press(for_cleo, "Escalate", by="cleo")
    await chat.told("cleo", "passed on already")
    assert (await gateway.read(row))["tier"] == 1

    await chat.press(for_bob, "Escalate", by="bob")
    for_owners = await chat.card("Roll back?", chat.hitl_chat)
    assert not any("Escalate" in label for label in for_owners.buttons)
    await chat.press(for_owners, "yes", by="ada")
    for card in (for_cleo, for_dan, for_bob, for_owners):
        await chat.shows(card, "Answered by ada")


async def test_owners_are_not_asked_in_the_addressees_dm(chat, new_gateway):
    gateway = new_gateway(chat)
    add_route(gateway, {"to": ["addressee"], "timeout": "200ms"}, "owners")
    await gateway.start()

    await gateway.question("Which plan?", addressee="cleo")

    assert (await chat.card("Which plan?", chat.hitl_chat)).buttons


async def test_a_tier_never_posts_in_the_counterparts_chat(chat, new_gateway):
    gateway = new_gateway(chat)
    theirs = chat.address(chat.team_chat)
    add_route(gateway, {"to": ["owners"], "chat": theirs})
    await gateway.start()

    await gateway.approval("Give a discount?", chat=theirs, business=True)

    await chat.card("Give a discount?", chat.hitl_chat)
    assert chat.messages(chat.team_chat) == []


async def test_a_route_never_lets_a_non_owner_approve(new_gateway):
    gateway = new_gateway()
    add_route(gateway, "person:cleo", {"to": ["person:cleo", "person:bob"]})
    add_route(gateway, "person:cleo", name="nobody")
    await gateway.start()

    row = await gateway.approval()

    assert row["tier"] == 1
    assert rule_of(await gateway.approve(row, by="cleo")) == "owner_only"
    assert rule_of(await gateway.approve(row, by="ada")) == "tier"
    assert (await gateway.approve(row, by="bob")).status_code == 200
    body = {"kind": "approval", "title": "Pay?", "route": "nobody"}
    assert (await gateway.call("POST", "/v1/requests", body)).json()["error"]["param"] == "route"


async def test_a_tier_lets_its_people_and_keys_read_once_it_is_reached(database, new_gateway):
    gateway = new_gateway(database=database)
    add_route(gateway, "owners", {"to": ["person:cleo", "key:other"]})
    await gateway.start()
    own = await gateway.question(addressee="cleo")
    row = await gateway.question(options=["yes", "no"])

    async def seen_by(reader):
        listed = (await gateway.call("GET", "/v1/requests", by=reader)).json()["items"]
        read = await gateway.call("GET", f"/v1/requests/{row['hitlId']}", by=reader)
        return [item["hitlId"] for item in listed], read.status_code

    assert await seen_by("cleo") == ([own["hitlId"]], 404)
    assert await seen_by("other") == ([], 404)
    await escalate(gateway, row, "ada")
    assert await seen_by("cleo") == ([row["hitlId"], own["hitlId"]], 200)
    assert await seen_by("other") == ([row["hitlId"]], 200)
    assert await seen_by("dan") == ([], 404)
    assert (await gateway.answer(row, pick("no"), by="other")).json()["respondedBy"] == "key:other"


async def test_a_parents_head_start_comes_before_the_first_tier(new_gateway):
    gateway = new_gateway()
    add_route(gateway, "person:cleo", "owners")
    await gateway.start()
    parent = await gateway.register("planner")
    child = await gateway.register("coder", by=parent)
    row = await gateway.question(options=["yes", "no"], by=child)
    assert row["tier"] is None

    path = f"/v1/agents/{child['agentId']}/escalate"
    assert (await gateway.call("POST", path, {"note": "No idea."}, by=parent)).json()["tier"] == 0

    assert rule_of(await gateway.answer(row, pick("yes"), by=parent)) == "tier"


@pytest.mark.parametrize(
    ("fields", "verdict"),
    [
        ({}, "expired"),
        ({"onTimeout": "default", "defaultResponse": {"actionId": "deny"}}, "denied"),
    ],
)
async def test_after_the_last_tier_on_timeout_applies(new_gateway, fields, verdict):
    gateway = new_gateway()
    add_route(
        gateway, {"to": ["person:bob"], "timeout": "1ms"}, {"to": ["owners"], "timeout": "1ms"}
    )
    add_hook(gateway, "moved", "{{note}}", event="hitl:escalated", sh="cat >> moved")
    await gateway.start()

    outcome = (await gateway.decided(await gateway.approval(**fields)))["outcome"]

    assert (outcome["verdict"], outcome["timedOut"]) == (verdict, True)
    assert await written(gateway, "moved") == ["The tier's time ran out."]


async def test_on_timeout_escalate_puts_a_question_to_all_owners(chat, new_gateway):
    gateway = new_gateway(chat)
    add_route(gateway, {"to": ["person:bob"], "timeout": "1ms"})
    await gateway.start()
    row = await gateway.question("Renew?", ["yes"], onTimeout="escalate", expiresInMs=3_600_000)

    card = await chat.card("Renew?", chat.hitl_chat)

    assert (await reaches_tier(gateway, row, 1))["expiry"]["at"] > row["expiry"]["at"]
    await chat.press(card, "yes", by="ada")
    assert (await gateway.decided(row))["outcome"]["verdict"] == "answered"


async def test_on_timeout_escalate_gives_one_more_lifetime_and_no_third(gateway):
    row = await gateway.decided(await gateway.question(onTimeout="escalate", expiresInMs=50))
    assert [step["type"] for step in row["timeline"]] == ["requested", "escalated", "expired"]


async def test_an_answer_racing_its_tiers_timeout_settles_it_or_is_refused(database, new_gateway):
    gateway = new_gateway(database=database)
    timeouts = [f"{2**power}ms" for power in range(18)]
    for timeout in timeouts:
        add_route(gateway, {"to": ["person:ada"], "timeout": timeout}, "person:bob", name=timeout)
    await gateway.start()

    async def race(route):
        row = await gateway.approval(route=route)
        return (await gateway.approve(row, by="ada")).status_code, await gateway.read(row)

    results = await asyncio.gather(*map(race, timeouts))

    endings = {
        (status, row["tier"], *(step["type"] for step in row["timeline"][1:]))
        for status, row in results
    }
    assert endings == {(200, 0, "answered"), (403, 1, "escalated", "refused")}
