"""A waiting request belongs to whoever is in the team now."""

import json

from tests.support.doctor import doctor
from tests.support.formats import FORMATS, load_dump
from tests.support.hooks import receiver
from tests.support.inbox import visit
from tests.support.routes import add_responder, add_route, asked, escalate, reaches_tier
from tests.support.teams import add_finance, has_step, set_finance, steps
from tests.support.waiting import until

__all__ = ["receiver", "visit"]

LEFT = "You are no longer among those who are asked"


async def test_a_leaver_loses_card_and_approval_and_a_joiner_gets_the_card(telegram, new_gateway):
    chat, gateway = telegram, new_gateway(telegram)
    add_finance(gateway, "cleo", "dan")
    await gateway.start()
    row = await gateway.approval("Refund 900?", message="For order 17.", remindEveryMs=3_600_000)
    cleos, dans = [await chat.card("Refund 900?", chat.dm(name)) for name in ("cleo", "dan")]
    await chat.press(cleos, "Approve", by="cleo")
    await chat.shows(dans, "1 of 2 so far: cleo")

    set_finance(gateway, "bob", "dan")
    await gateway.reload()

    bobs = await chat.card("Refund 900?", chat.dm("bob"))
    withdrawn = await chat.shows(cleos, LEFT)
    assert not withdrawn.buttons
    assert "order 17" not in withdrawn.text
    await until(lambda: "so far" not in chat.now(dans).text, "the approval to leave the card")
    assert (await gateway.read(row))["approvals"] == {"needed": 2, "by": []}
    assert "approval_dropped" in await steps(gateway, row)
    assert (await gateway.approve(row, "cleo")).is_client_error
    await has_step(gateway, row, "delivered", times=3)
    stored = await gateway.ctx.read(lambda tables: tables.requests.get(row["hitlId"]))
    assert len(stored.reminders.by_copy) == 2
    copies = (await gateway.read(row))["delivery"]["copies"]
    assert [it["chat"] for it in copies if it["withdrawn"]] == [chat.address(chat.dm("cleo"))]

    await chat.press(bobs, "Approve", by="bob")
    await chat.press(dans, "Approve", by="dan")
    await chat.shows(dans, "Approved by bob and dan")
    assert chat.messages(chat.dm("cleo")) == [withdrawn]


async def test_owners_hear_once_what_is_stuck_until_it_is_mended(telegram, new_gateway, visit):
    chat, gateway = telegram, new_gateway(telegram)
    add_finance(gateway, "cleo", "dan")
    await gateway.start()
    mended, cancelled, moved = [await gateway.approval(f"Refund {n}?") for n in (1, 2, 3)]
    first = await chat.card("Refund 1?", chat.dm("cleo"))
    ada = await visit(gateway)

    set_finance(gateway, "dan")
    await gateway.reload()

    notice = await chat.card("3 waiting requests are stuck", chat.hitl_chat)
    assert f"{gateway.url}/requests/{mended['hitlId']} (rule refunds)" in notice.text
    assert "Reassign or cancel each" in notice.text
    assert "Refund" not in notice.text
    assert "Refund 2?" in (await ada.get("/status")).one("section", id="stuck").text
    assert "This is stuck" in (await ada.open(moved)).text
    assert "3 requests, such as" in (await doctor(gateway)).failure("stuck_work")
    await gateway.cancel(cancelled, by="ada")
    path = f"/v1/requests/{moved['hitlId']}/reassign"
    assert (await gateway.call("POST", path, {"to": ["owners"]}, by="ada")).is_success
    listed = (await ada.get("/status")).one("section", id="stuck").text
    assert [n for n in (1, 2, 3) if f"Refund {n}?" in listed] == [1]
    assert "This is stuck" not in (await ada.open(moved)).text

    await gateway.stop()
    set_finance(gateway, "dan")
    gateway.config["people"].append({"name": "erin"})
    await gateway.start()
    set_finance(gateway, "cleo", "dan")
    await gateway.reload()

    await has_step(gateway, mended, "within_reach")
    assert not (await ada.get("/status")).all("section", id="stuck")
    await until(lambda: chat.messages(chat.dm("cleo"))[-1].buttons, "a new card for cleo")
    assert LEFT in chat.now(first).text
    assert (await steps(gateway, mended)).count("out_of_reach") == 1
    assert len([it for it in chat.messages(chat.hitl_chat) if "stuck" in it.text]) == 1


async def test_a_start_takes_a_change_to_every_tier_and_to_the_owners_own_chat(
    telegram, new_gateway
):
    chat, gateway = telegram, new_gateway(telegram)
    del gateway.config["bots"][0]["hitlChat"]
    add_route(gateway, "person:cleo", "person:dan", name="desk")
    add_route(gateway, "group:finance", "person:dan", name="books")
    set_finance(gateway, "ada")
    await gateway.start()
    await gateway.approval("With no route?")
    passed_on = await gateway.question("Passed on?", route="desk")
    emptied = await gateway.question("Emptied?", route="books", notBy=["cleo"])
    adas = await chat.card("With no route?", chat.dm("ada"))
    cleos = await chat.card("Passed on?", chat.dm("cleo"))
    await escalate(gateway, passed_on, "cleo")
    await chat.shows(cleos, "next tier")
    await gateway.stop()

    gateway.config["people"][0]["owner"] = False
    add_route(gateway, "person:bob", "person:dan", name="desk")
    set_finance(gateway, "cleo")
    await gateway.start()

    await chat.shows(adas, LEFT)
    assert (await chat.card("With no route?", chat.dm("bob"))).buttons
    await chat.shows(cleos, LEFT)
    await chat.card("Emptied?", chat.dm("dan"))
    assert (await gateway.read(emptied, by="bob"))["tier"] == 1


async def test_a_tier_whose_last_awaited_person_leaves_moves_up(new_gateway):
    gateway = new_gateway()
    add_route(gateway, "group:finance", "owners", name="books")
    add_finance(gateway, "cleo", "dan", route="books")
    await gateway.start()
    row = await gateway.approval()
    await gateway.approve(row, "dan")

    set_finance(gateway, "dan")
    await gateway.reload()

    await reaches_tier(gateway, row, 1)
    assert (await gateway.approve(row, "ada")).json()["approved"]


async def test_a_webhook_that_joins_a_tier_is_asked_what_waits(new_gateway, receiver):
    gateway = new_gateway()
    add_responder(gateway, receiver)
    add_route(gateway, "owners")
    await gateway.start()
    row = await gateway.question()

    add_route(gateway, {"to": ["owners", "webhook:tickets"]})
    await gateway.reload()

    assert (await asked(receiver, row))["request"]["hitlId"] == row["hitlId"]


async def test_a_request_from_an_older_version_follows_too(new_gateway):
    gateway = new_gateway()
    load_dump(FORMATS[0], gateway)
    half_approved = json.loads(FORMATS[0].with_suffix(".json").read_text())[1]
    assert half_approved["approvals"]["by"] == ["ada"]
    gateway.config["people"][0]["owner"] = False

    await gateway.start()

    async def is_stuck():
        row = await gateway.read(half_approved, by="bob")
        return row["timeline"][-1]["type"] == "out_of_reach" and row["approvals"]["by"] == []

    await until(is_stuck)
