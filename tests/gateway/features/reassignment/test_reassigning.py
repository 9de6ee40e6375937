import asyncio
from datetime import UTC, datetime, timedelta

from sayso import AsyncClient
from tests.support.events import listening
from tests.support.faults import card_of
from tests.support.gateway import token_of
from tests.support.grants import THREE, ask, ok
from tests.support.outcomes import TEXT, gist, readers, steps
from tests.support.routes import add_route, escalate, reaches_tier

PEOPLE = {name: name for name in ("ada", "bob", "cleo", "dan", "eve")}


def with_a_team(gateway):
    """The rule `refunds` asks cleo and dan, who are finance. Only ada and bob are owners."""
    for person in gateway.config["people"]:
        person["groups"] = ["finance"] if person["name"] in ("cleo", "dan") else []
    gateway.config["people"].append({"name": "eve", "aliases": ["github:Eve-1"]})
    gateway.add_key("eve", person="eve")
    gateway.config["rules"] = [
        {"name": "refunds", "when": '"refund" in tags', "to": ["group:finance"]}
    ]
    return gateway


async def reassign(gateway, row, to, by="ada", **body):
    path = f"/v1/requests/{row['hitlId']}/reassign"
    return await gateway.call("POST", path, {"to": to, **body}, by=by)


async def refusal(gateway, row, to):
    reply = await reassign(gateway, row, to)
    assert gist(reply).startswith("422 invalid_input to"), reply.text
    return reply.json()["error"]["message"]


async def test_the_card_moves_to_the_new_person_and_everyone_can_see_why(chat, new_gateway):
    gateway = new_gateway(chat)
    gateway.config["rules"] = [{"name": "all", "when": "true", "to": ["person:cleo"]}]
    await gateway.start()
    row = await gateway.approval()
    old = await card_of(gateway, chat, row)
    reason = "Cleo is ill <!channel> @dan"

    async with listening(gateway, by="dan") as events:
        assert gist(await reassign(gateway, row, "Dan", reason=reason)) == "200"
        event = await anext(events)
    assert gist(await reassign(gateway, row, ["person:dan"], reason=reason)) == "200"

    assert event["event"] == "hitl:reassigned"
    told = [event["data"][name] for name in ("reassignedBy", "to", "note")]
    assert told == ["ada", ["person:dan"], reason]
    assert "ada reassigned this to dan." in (await chat.closed(old)).text
    new = await chat.card("ada reassigned this to dan:", chat.dm("dan"))
    assert "Cleo is ill" in new.quoted
    assert not new.pings
    assert gist(await gateway.approve(row, by="cleo")) == "403 tier"
    await chat.press(new, "Approve", by="dan")
    decided = await gateway.decided(row)
    assert decided["respondedBy"] == "dan"
    (step,) = [step for step in decided["timeline"] if step["type"] == "reassigned"]
    assert (step["by"], step["detail"]) == ("ada", {"to": ["person:dan"], "note": reason})
    assert len(chat.messages(chat.dm("dan"))) == 1
    assert gist(await reassign(gateway, row, "cleo")) == "409 input_not_pending"


async def test_only_an_owner_in_person_reassigns_and_only_to_those_who_could_decide(new_gateway):
    gateway = with_a_team(new_gateway())
    gateway.add_key("ada-model", person="ada", model=True)
    gateway.add_key("ada-web", person="ada", sessions=["web-*"])
    gateway.add_key("janitor", capabilities=["hitl:read", "hitl:write"])
    await gateway.start()
    refund = await gateway.approval(tags=["refund"], notBy=["bob"])
    plain, grant = await gateway.approval(), await ok(ask(gateway, THREE), 201)

    for by in ("ci", "janitor", "ada-model", await gateway.register("helper")):
        assert gist(await reassign(gateway, refund, "eve", by=by)) == "403 human_only"
    assert gist(await reassign(gateway, refund, "eve", by="ada-web")) == "403 scope"
    by_an_approver = await reassign(gateway, refund, "eve", by="cleo")
    assert by_an_approver.json()["error"]["message"] == "Only an owner can reassign this."

    assert "notBy shuts bob out" in await refusal(gateway, refund, "eve, bob")
    assert "only owners approve what no rule routes" in await refusal(gateway, plain, "eve")
    assert "Nobody in group:finance could" in await refusal(gateway, plain, "finance")
    assert "only owners decide grants" in await refusal(gateway, grant, "eve")
    assert "Did you mean finance?" in await refusal(gateway, refund, "group:finanse")
    assert "Put commas" in await refusal(gateway, refund, "eve dan")
    for to in ("key:other", "supervisor:*", "addressee", "telegram:5", " , ", 7, ["eve"] * 51):
        await refusal(gateway, refund, to)
    assert "reassigned" not in steps(await gateway.read(refund))

    assert gist(await reassign(gateway, plain, "@bob")) == "200"
    assert gist(await gateway.approve(plain, by="ada")) == "403 tier"
    assert await readers(gateway, refund, PEOPLE) == {"ada", "bob", "cleo", "dan"}
    assert gist(await reassign(gateway, refund, "GitHub:eve-1, owners")) == "200"
    assert await readers(gateway, refund, PEOPLE) == set(PEOPLE)
    listed = (await gateway.call("GET", "/v1/requests", by="eve")).json()["items"]
    assert [row["hitlId"] for row in listed] == [refund["hitlId"]]
    assert gist(await gateway.approve(refund, by="bob")) == "403 separation"
    assert gist(await gateway.approve(refund, by="eve")) == "200"


async def test_approvals_stand_and_the_count_never_falls(new_gateway):
    gateway = with_a_team(new_gateway())
    add_route(gateway, "person:cleo", {"to": ["owners"], "approvalsNeeded": 2}, name="rising")
    gateway.config["rules"].append({"name": "rises", "when": '"rise" in tags', "route": "rising"})
    await gateway.start()
    refund = await gateway.approval(tags=["refund"], approvalsNeeded=2)
    rising = await gateway.approval(tags=["rise"])

    assert "needs 2 approvals, and only eve could" in await refusal(gateway, refund, "eve")
    await gateway.approve(refund, by="cleo")
    assert "Already approved: cleo." in await refusal(gateway, refund, "cleo")
    away = {"awayUntil": (datetime.now(UTC) + timedelta(days=7)).isoformat()}
    assert gist(await gateway.call("PUT", "/v1/me/settings", away, by="dan")) == "200"
    assert "Away, with nobody to stand in: dan." in await refusal(gateway, refund, "dan")
    async with AsyncClient(gateway.url, token_of("ada")) as client:
        moved = await client.reassign(refund["hitlId"], ["eve"], "Dan is away")
    assert moved.raw["approvals"] == {"needed": 2, "by": ["cleo"]}
    assert (await gateway.approve(refund, by="eve")).json()["approved"]

    assert "A later tier" in await refusal(gateway, rising, "ada")
    ran = await gateway.cli("reassign", rising["hitlId"], "--to", "ada", "eve", by="bob")
    assert ran.code == 0, ran.err
    assert gist(await gateway.approve(rising, by="ada")) == "202"
    assert gist(await escalate(gateway, rising, "eve")) == "200"
    assert (await gateway.approve(rising, by="bob")).json()["approved"]


async def test_a_hold_ends_and_deadlines_and_the_last_resort_stay(new_gateway):
    gateway = with_a_team(new_gateway())
    add_route(gateway, {"to": ["person:ada"], "timeout": "1s"}, name="short")
    await gateway.start()
    parent = await gateway.register("parent")
    child = await gateway.register("child", by=parent)
    held = await gateway.question(by=child)
    timed = await gateway.approval(route="short", onTimeout="escalate", expiresInMs=600_000)

    released = (await reassign(gateway, held, "eve")).json()
    assert gist(await reassign(gateway, timed, "bob")) == "200"

    assert (held["tier"], released["tier"]) == (None, 1)
    assert released["expiry"] == held["expiry"]
    assert gist(await gateway.answer(held, TEXT, by=parent)) == "403 tier"
    assert gist(await gateway.answer(held, TEXT, by="eve")) == "200"

    last_resort = await reaches_tier(gateway, timed, 2)
    assert gist(await gateway.approve(timed, by="bob")) == "403 tier"
    moved = (await reassign(gateway, timed, "bob")).json()
    assert moved["expiry"] == last_resort["expiry"]
    assert gist(await gateway.approve(timed, by="bob")) == "200"


async def test_one_call_made_twice_at_once_moves_it_once(gateway_on_each_database):
    gateway = gateway_on_each_database
    row = await gateway.approval()

    replies = await asyncio.gather(*(reassign(gateway, row, "bob") for _ in range(4)))

    assert [reply.json()["tier"] for reply in replies] == [1] * 4
    assert steps(await gateway.read(row)).count("reassigned") == 1


async def test_the_inbox_lets_an_owner_reassign_or_cancel_what_is_not_theirs(new_gateway, visit):
    gateway = await with_a_team(new_gateway()).start()
    row = await gateway.approval(tags=["refund"], cancellable=False)
    ada, cleo = await visit(gateway), await visit(gateway, "cleo")

    assert "Reassign" not in (await cleo.open(row)).buttons
    assert (await cleo.act(row, "reassign", to="eve")).status == 403
    page = await ada.open(row)
    assert page.buttons == ["Sign out", "Reassign", "Cancel request"]
    assert "you cannot decide it" in page.text or "can decide this" in page.text

    page = await ada.act(row, "reassign", to="evee", why="On <b>leave</b>")
    assert (page.status, "Did you mean eve?" in page.text) == (422, True)
    assert page.one("input", name="to").attributes["value"] == "evee"
    assert page.one("textarea", name="why").text.strip() == "On <b>leave</b>"

    page = await ada.act(row, "reassign", to="eve, finance", why="On <b>leave</b>")
    assert "Reassigned by ada to eve and the group finance" in page.text
    assert "ada reassigned this to eve and the group finance: On <b>leave</b>" in page.text

    page = await ada.act(row, "cancel", why="Paid by hand")
    assert "Cancelled by ada" in page.text
    assert "Reassign" not in page.buttons
    assert (await gateway.read(row))["outcome"]["quote"] == "Paid by hand"
