"""An edit is judged by the rules again."""

import asyncio
import random

from gateway.features.teams.stuck import list_stuck
from tests.support.faults import card_of
from tests.support.forms import Filler, schema_with
from tests.support.outcomes import gist, readers, steps
from tests.support.routes import add_responder, add_route, asked, reaches_tier
from tests.support.waiting import until

GROUPS = {"ada": [], "bob": ["finance"], "cleo": ["support"], "dan": ["support", "finance"]}
PEOPLE = {name: name for name in GROUPS}
EUR = "call.arguments.eur"
RULES = [
    {"name": "absurd", "when": f"{EUR} > 100000", "deny": "Ask the bank."},
    {
        "name": "big",
        "when": f"{EUR} > 500",
        "to": ["group:finance"],
        "approvalsNeeded": 2,
        "risk": "dangerous",
    },
    {"name": "small", "when": f"{EUR} > 100", "to": ["group:support"]},
    {"name": "floors", "when": f"{EUR} > 50", "approvalsNeeded": 2},
]
# For an amount under each rule, and under none: who may approve it, and how many must.
WANTED = {
    4000: ({"bob", "dan"}, 2),
    600: ({"bob", "dan"}, 2),
    400: ({"cleo", "dan"}, 1),
    70: ({"ada", "bob"}, 2),
    10: ({"ada", "bob"}, 1),
}


def with_rules(gateway):
    for person in gateway.config["people"]:
        person["groups"] = GROUPS[person["name"]]
    gateway.config["rules"] = list(RULES)
    return gateway


async def refund(gateway, eur, **fields):
    call = {"name": "refund", "arguments": {"eur": eur}}
    editable = {"schema": schema_with(eur={"type": "number"})}
    return await gateway.approval("Refund?", call=call, editable=editable, **fields)


async def approve(gateway, row, eur, by, **more):
    return await gateway.answer(row, {"actionId": "approve", "data": {"eur": eur}, **more}, by)


def standing(row):
    approvals = row["approvals"] or {"needed": 1, "by": []}
    eur = row["payload"]["call"]["arguments"]["eur"]
    return eur, row["rule"], row["risk"], approvals["needed"], approvals["by"]


async def test_400_cannot_be_edited_into_4000_by_one_person(new_gateway):
    gateway = await with_rules(new_gateway()).start()
    row = await refund(gateway, 400)

    denied = await approve(gateway, row, 200_000, "cleo")
    assert gist(denied) == "422 edit_refused data"
    assert "The rule absurd denies these values: Ask the bank." in denied.text
    without = await gateway.answer(row, {"actionId": "approve", "data": {}}, "cleo")
    assert gist(without) == "422 rule_error"
    assert steps(await gateway.read(row)) == ["requested"]

    edited = await approve(gateway, row, 4000, "cleo", note="A zero was missing")
    assert edited.status_code == 202
    assert standing(edited.json()) == (4000, "big", "dangerous", 2, [])
    assert await readers(gateway, row, PEOPLE) == {"ada", "bob", "dan"}
    assert gist(await approve(gateway, row, 4000, "cleo")) == "403 owner_only"
    assert gist(await gateway.approve(row, by="dan")) == "409 values_changed data"
    assert gist(await approve(gateway, row, 4000, "dan")) == "202"
    approved = (await approve(gateway, row, 4000, "bob")).json()

    assert approved["approved"]
    assert approved["edited"] == {"by": "cleo", "values": {"eur": 4000}, "changed": ["eur"]}
    assert "A zero was missing" in approved["response"]["note"]
    claimed = await gateway.claim(row, call=approved["payload"]["call"])
    assert gist(claimed) == "200"


async def test_each_edit_keeps_what_the_asker_tightened_and_no_more(new_gateway):
    gateway = with_rules(new_gateway())
    add_route(gateway, "person:ada", name="adas")
    await gateway.start()
    plain = await refund(gateway, 4000, route="adas")
    strict = await refund(gateway, 4000, approvalsNeeded=2, risk="restricted")
    without_dan = await refund(gateway, 400, notBy=["dan"])

    async def edit(row, eur, by):
        return standing((await approve(gateway, row, eur, by)).json())

    assert await edit(plain, 400, "bob") == (400, "small", "moderate", 1, [])
    assert await edit(plain, 70, "cleo") == (70, "floors", "moderate", 2, [])
    assert await edit(plain, 10, "bob") == (10, None, "moderate", 1, [])
    assert (await gateway.read(plain))["route"] == "adas"
    assert await edit(plain, 4000, "ada") == (4000, "big", "dangerous", 2, [])
    assert (await approve(gateway, plain, 300, "dan")).json()["approved"]

    assert await edit(strict, 400, "dan") == (400, "small", "restricted", 2, ["dan"])
    too_few = await approve(gateway, without_dan, 4000, "cleo")
    assert "Under the rule big, these values need 2 approvals" in too_few.text


async def test_values_stay_with_their_rule_when_the_editors_approval_lapses(new_gateway):
    gateway = await with_rules(new_gateway()).start()
    row = await refund(gateway, 4000)
    assert (await approve(gateway, row, 70, "bob")).json()["approvals"]["by"] == ["bob"]
    same_rule = await refund(gateway, 400)

    gateway.config["people"][1]["owner"] = False
    gateway.config["people"][2]["owner"] = True
    gateway.config["rules"][2] = {**RULES[2], "approvalsNeeded": 2, "risk": "dangerous"}
    await gateway.reload()

    assert gist(await gateway.approve(row, by="ada")) == "409 values_changed data"
    assert standing(await gateway.read(row)) == (70, "floors", "moderate", 2, [])
    edited = await approve(gateway, same_rule, 300, "dan")
    assert standing(edited.json()) == (300, "small", "dangerous", 2, ["dan"])


async def test_an_edit_that_brings_it_within_reach_ends_its_being_stuck(new_gateway):
    gateway = await with_rules(new_gateway()).start()
    row = await refund(gateway, 4000)

    async def listed_as_stuck():
        return (await gateway.ctx.read(list_stuck))[0]

    gateway.config["people"][3]["groups"] = ["support"]
    await gateway.reload()
    await until(listed_as_stuck, "it to be stuck")

    assert gist(await approve(gateway, row, 70, "bob")) == "202"
    assert not await listed_as_stuck()


async def test_a_rule_that_reads_redacted_text_cannot_judge_an_edit(new_gateway):
    gateway = with_rules(new_gateway())
    live = {"name": "live", "when": f'{EUR} > 300 && operation.contains("sk_live_")', "deny": "No."}
    gateway.config["rules"].insert(0, live)
    await gateway.start()
    row = await refund(gateway, 200, operation="pay --key sk_live_" + "4eC39HqLyjWDarjtT1zdp7dc")

    assert "sk_live_" not in row["payload"]["operation"]
    assert gist(await approve(gateway, row, 400, "cleo")) == "422 rule_error"
    assert (await approve(gateway, row, 250, "cleo")).json()["approved"]


async def test_the_new_route_has_its_own_tiers_and_last_resort(new_gateway):
    gateway = with_rules(new_gateway())
    first, last = {"to": ["person:bob"], "timeout": "1s"}, {"to": ["person:dan"], "timeout": "1s"}
    add_route(gateway, first, last, name="slow")
    gateway.config["rules"][1] = {"name": "big", "when": f"{EUR} > 500", "route": "slow"}
    await gateway.start()
    row = await refund(gateway, 400, onTimeout="escalate", expiresInMs=600_000)

    edited = (await approve(gateway, row, 4000, "dan")).json()

    assert (edited["route"], edited["approved"], edited["expiry"]) == ("slow", False, row["expiry"])
    await reaches_tier(gateway, row, 3)
    assert gist(await approve(gateway, row, 4000, "cleo")) == "403 owner_only"
    assert gist(await approve(gateway, row, 4000, "bob")) == "200"


async def test_a_webhook_that_one_rule_trusts_brings_no_approval_to_another(receiver, new_gateway):
    gateway = with_rules(new_gateway())
    add_responder(gateway, receiver)
    add_route(gateway, {"to": ["webhook:tickets", "group:support"], "people": True}, name="desk")
    gateway.config["rules"][2] = {"name": "small", "when": f"{EUR} > 100", "route": "desk"}
    await gateway.start()
    row = await refund(gateway, 400)
    question = await asked(receiver, row)

    async def vouch(eur):
        response = {"actionId": "approve", "data": {"eur": eur}}
        body = {"token": question["token"], "person": "dan", "response": response}
        return gist(await gateway.http.post(question["answerUrl"], json=body))

    assert await vouch(200_000) == "422 edit_refused data"
    assert await vouch(4000) == "202"
    assert standing(await gateway.read(row)) == (4000, "big", "dangerous", 2, [])
    assert await vouch(400) == "403 tier"


async def test_no_edits_or_races_approve_values_with_others_than_their_rule_names(
    database, new_gateway
):
    gateway = await with_rules(new_gateway(database=database)).start()
    draw, approved = random.Random(15), set()

    async def move(row, shown):
        by, eur = draw.choice(list(GROUPS)), draw.choice([None, shown, shown, *WANTED])
        reply = await (gateway.approve(row, by) if eur is None else approve(gateway, row, eur, by))
        assert reply.status_code in (200, 202, 403, 409), reply.text
        return (eur or row["payload"]["call"]["arguments"]["eur"], by) if reply.is_success else None

    for _ in range(20):
        row = now = await refund(gateway, draw.choice(list(WANTED)))
        given = set()
        while now["requestStatus"] == "pending":
            given.update(await asyncio.gather(*(move(row, standing(now)[0]) for _ in range(3))))
            now = await gateway.read(row)
        eur = standing(now)[0]
        may, needed = WANTED[eur]
        counted = set(standing(now)[4] or [now["respondedBy"]])
        assert counted <= may, now
        assert len(counted) >= needed, now
        assert {(eur, by) for by in counted} <= given
        approved.add(now["rule"])

    assert len(approved) > 1


async def test_slacks_dialog_stays_open_on_a_refusal_and_the_card_moves(slack, new_gateway):
    gateway = await with_rules(new_gateway(slack)).start()
    row = await refund(gateway, 400)
    card = await slack.card("Refund?", slack.dm("cleo"))
    await card_of(gateway, slack, row)

    await slack.press(card, "Edit", by="cleo")
    refused = await slack.fill_in({"Eur": "200000"}, by="cleo")
    assert refused == {"Eur": "The rule absurd denies these values: Ask the bank."}
    assert await slack.fill_in({"Eur": "4000"}, by="cleo") == {}

    where = "this falls under the rule big, and goes to the group finance."
    # cleo cannot read it any more, so her card must not follow its votes, edits or outcome.
    old = (await slack.closed(card)).text
    assert "An edit has moved this" in old and "eur" not in old.lower()
    new = await slack.card(where, slack.dm("bob"))
    await slack.press(new, "Approve", by="bob")
    await slack.told("bob", "1 more")
    assert standing(await gateway.read(row)) == (4000, "big", "dangerous", 2, ["bob"])


async def test_telegram_keeps_a_refused_draft_and_tells_the_editor(telegram, new_gateway):
    gateway = await with_rules(new_gateway(telegram)).start()
    row = await refund(gateway, 400)
    card = await telegram.card("Refund?", telegram.dm("cleo"))
    cleo = Filler(telegram, card, "cleo")

    await cleo.presses("Edit", then="changed nothing yet")
    await cleo.presses("✏️ Eur", then="Now: 400")
    await cleo.types("200000", then="not approved yet")
    await telegram.press(telegram.now(card), "Approve", by="cleo")
    await telegram.told("cleo", "Ask the bank.")
    await cleo.presses("✏️ Eur", then="Now: 200")
    await cleo.types("4000", then="not approved yet")
    await cleo.presses("Approve", then="An edit has moved this")

    assert await telegram.told("cleo", "kept") == (
        "Your edit is kept, but it is not approved yet. "
        "These values fall under the rule big, so they go to the group finance."
    )
    assert standing(await gateway.read(row)) == (4000, "big", "dangerous", 2, [])


async def test_the_inbox_keeps_a_refused_edit_and_says_where_one_went(new_gateway, visit):
    gateway = await with_rules(new_gateway()).start()
    row = await refund(gateway, 400)
    cleo = await visit(gateway, "cleo")
    seal = (await cleo.open(row)).one("input", name="seal").attributes["value"]

    page = await cleo.act(row, "answer", action="0", seal=seal, f0="200000", note="Big one")
    assert (page.status, "Ask the bank." in page.text) == (422, True)
    assert page.one("input", name="f0").attributes["value"] == "200000"
    assert (await cleo.act(row, "answer", action="0", seal=seal, f0="")).status == 422

    page = await cleo.act(row, "answer", action="0", seal=seal, f0="4000", note="Big one")
    assert "fall under the rule big, so they go to the group finance" in page.text
    page = await (await visit(gateway, "dan")).open(row)
    assert "As cleo edited it, this falls under the rule big" in page.text
    assert "Big one" in page.text
