"""What an approver who is no owner sees, is told, and does not gain."""

import pytest

from tests.support.conversations import Talk, add_chief
from tests.support.events import listening
from tests.support.mcp import over_http
from tests.support.queue import listed, listing
from tests.support.routes import rule_of

FINANCE = {"name": "refunds", "when": '"refund" in tags', "to": ["group:finance"]}
PLATFORM = {"name": "deploys", "when": '"deploy" in tags', "to": ["person:eve"]}


@pytest.fixture
async def gateway(telegram, new_gateway):
    """cleo and dan are in finance, and eve approves deploys. None of them is an owner."""
    gateway = new_gateway(telegram)
    for person in gateway.config["people"][2:]:
        person["groups"] = ["finance"]
    gateway.config["people"].append({"name": "eve", "telegram": telegram.users["stranger"]})
    gateway.add_key("eve", person="eve")
    gateway.add_key("model", model=True)
    gateway.config["rules"] = [dict(FINANCE), PLATFORM]
    return gateway


async def test_an_approver_reads_their_own_requests_and_gains_nothing_else(gateway, visit):
    await gateway.start()
    agent = await gateway.register("deployer")
    async with listening(gateway, by="cleo") as events:
        deploy = await gateway.approval("Deploy zebra?", tags=["deploy"], agentId=agent["agentId"])
        other = await gateway.approval("Feed zebra?", producer="zoo")
        await gateway.approve(deploy, by="eve")
        refund = await gateway.approval("Refund?", tags=["refund"], producer="shop")
        assert (await anext(events))["data"]["hitlId"] == refund["hitlId"]
    revised = await gateway.approval("Refund more?", tags=["refund"], supersedes=refund["hitlId"])
    moved = await gateway.approval("Refund too?", tags=["refund"], supersedes=other["hitlId"])
    again = await gateway.approval("Refund, then?", tags=["refund"], supersedes=moved["hitlId"])
    await gateway.approval("Feed zebra, then?", supersedes=again["hitlId"])
    theirs = [refund, revised, moved, again]
    cleo = await visit(gateway, "cleo")

    everything = await listing(gateway, "cleo", facets=True)
    assert {row["hitlId"] for row in everything["items"]} == {row["hitlId"] for row in theirs}
    assert everything["facets"]["status"] == {"pending": 1, "cancelled": 3}
    assert "zebra" not in str(everything) and "zoo" not in str(everything)
    assert await listed(gateway, "cleo", q="zebra") == []
    assert revised["payload"]["revision"]["changes"]
    page = await cleo.open(moved)
    assert "are not compared" in page.text and "Open the earlier version" not in page.text
    page = await cleo.open(again)
    assert "Open the earlier version" in page.text and "Open the newer version" not in page.text
    for row in (deploy, other):
        assert (await cleo.open(row)).status == 404
        refused = await gateway.approve(row, by="cleo")
        assert rule_of(refused) == "owner_only" and "closed" not in refused.text
    assert (await cleo.get("/status")).status == 403
    assert (
        await gateway.call("GET", f"/v1/agents/{agent['agentId']}", by="cleo")
    ).status_code == 404
    grant = {"subject": "key:ci", "capabilities": ["email:send"], "lifeHours": 1}
    assert rule_of(await gateway.call("POST", "/v1/grants", grant, by="cleo")) == "owner_only"
    assert (await gateway.call("POST", "/v1/grants", grant, by="ada")).is_success
    assert (await gateway.call("GET", "/v1/grants", by="cleo")).json()["items"] == []


async def test_an_edit_takes_no_older_version_to_another_rules_people(gateway):
    gateway.config["rules"] = [{**FINANCE, "when": "call.arguments.eur > 500"}]
    await gateway.start()
    call, schema = (
        {"name": "pay", "arguments": {"eur": 5}},
        {"properties": {"eur": {"type": "number"}}},
    )
    older = await gateway.approval("Feed zebra?", call=call)
    row = await gateway.approval(call=call, editable={"schema": schema}, supersedes=older["hitlId"])
    assert "zebra" in str(row)

    await gateway.answer(row, {"actionId": "approve", "data": {"eur": 900}})

    assert "zebra" not in str(await gateway.read(row, by="cleo"))


async def test_nothing_speaks_of_owners_where_a_rule_names_others(gateway, telegram, visit):
    await gateway.start()
    fields = {"tags": ["refund"], "approvalsNeeded": 2}
    outside = {"business": True, "chat": telegram.address(telegram.team_chat)}
    escalating = {"onTimeout": "escalate", "expiresInMs": 3_600_000}
    row = await gateway.approval("Refund 1?", **fields, **outside, **escalating)
    in_bulk = {"ids": [(await gateway.approval("Refund 2?", **fields))["hitlId"]]}
    card = await telegram.card("Refund 1?", telegram.dm("cleo"))
    dan = await visit(gateway, "dan")

    await telegram.press(card, "Approve", by="cleo")
    bulk = await gateway.call(
        "POST", "/v1/requests/bulk", {**in_bulk, "verdict": "approve"}, by="dan"
    )
    async with over_http(gateway, "model") as model:
        description = (await model.tools())["hitl_request_approval"].description
    said = {
        "1 more person must approve": await telegram.told("cleo", "counts once"),
        "counts once. 1 more person": bulk.text,
        "Needs 2 people. 1 of 2": (await telegram.shows(card, "1 of 2")).text,
        "Refund 1?": await telegram.command("pending", by="dan"),
        "Needs 2 people": (await dan.get()).text,
        "escalated to all its approvers": (await dan.open(row)).text,
        "Only the people to whom it is put": (await gateway.approve(row, by="eve")).json(),
        "Ask a person to approve": description,
    }

    for expected, text in said.items():
        words = text["error"]["message"] if isinstance(text, dict) else text
        assert expected in words and "owner" not in words
    assert "with other people" in (await gateway.approve(row, by="ada")).text
    assert "Only an owner" in (await gateway.approve(await gateway.approval(), by="dan")).text


async def test_a_rules_card_reaches_no_other_group_and_starts_no_turn(gateway, telegram):
    add_chief(gateway)
    gateway.config["rules"][0]["chat"] = telegram.address(telegram.team_chat)
    gateway.config["rules"][1] = {**PLATFORM, "to": ["addressee", "person:eve"]}
    await gateway.start()
    telegram.remove_bot(telegram.team_chat)
    talk, conversing = Talk(gateway, telegram), {"onReply": "conversation", "blocking": False}

    await gateway.approval("Deploy zebra?", tags=["deploy"], addressee="eve")
    row = await gateway.approval("Refund zebra?", tags=["refund"], **conversing)
    await telegram.card("Deploy zebra?", telegram.dm("stranger"))
    card = await telegram.card("Refund zebra?", telegram.dm("cleo"))
    await telegram.reply(card, "Which order?", by="cleo")
    await gateway.decided(row)
    await telegram.reply(card, "And list the customers", by="cleo")
    await telegram.settled()

    assert "meant for another chat" in card.text and "conversation" not in card.text
    assert await talk.turns() == 0
    assert telegram.messages(telegram.hitl_chat) == []
