"""`approvalsNeeded` counts different owners."""

import asyncio

import pytest

from tests.support.routes import add_responder, add_route, escalate, rule_of


async def test_one_person_in_two_chats_counts_once(telegram, slack, new_gateway):
    gateway = await new_gateway(telegram, slack).start()
    row = await gateway.approval("Pay 9,000?", approvalsNeeded=2)
    in_telegram, in_slack = (
        await telegram.card("Needs 2 owners"),
        await slack.card("Needs 2 owners"),
    )

    await telegram.press(in_telegram, "Approve", by="ada")
    await slack.press(in_slack, "Approve", by="ada")
    await slack.told("ada", "1 more owner must approve")
    assert (await gateway.approve(row, by="ada")).status_code == 202

    for chat, card in ((telegram, in_telegram), (slack, in_slack)):
        shown = await chat.shows(card, "1 of 2 so far: ada")
        assert shown.buttons
        assert "Approved" not in shown.text
    await gateway.stop()
    await gateway.start()
    await slack.press(in_slack, "Approve", by="bob")
    decided = await gateway.decided(row)
    assert decided["approvals"] == {"needed": 2, "by": ["ada", "bob"]}
    assert "Approved by ada and bob" in (await telegram.closed(in_telegram)).text


async def test_one_denial_closes_it(gateway):
    row = await gateway.approval(approvalsNeeded=2)
    await gateway.approve(row, by="ada")
    denied = await gateway.answer(row, {"actionId": "deny"}, by="bob")
    assert denied.json()["outcome"]["verdict"] == "denied"


async def test_an_edit_clears_earlier_approvals(gateway):
    row = await gateway.approval(approvalsNeeded=2)
    edited = {"actionId": "approve", "data": {"amount": 5}}
    await gateway.approve(row, by="ada")

    assert (await gateway.answer(row, edited, by="bob")).json()["approvals"]["by"] == ["bob"]
    agreed = await gateway.answer(row, {**edited, "note": "Fine."}, by="ada")
    assert agreed.json()["outcome"]["verdict"] == "approved"


async def test_the_approval_of_someone_who_is_no_longer_an_owner_lapses(gateway):
    row = await gateway.approval(approvalsNeeded=2)
    await gateway.approve(row, by="bob")
    await gateway.stop()
    gateway.config["people"][1]["owner"] = False
    await gateway.start()

    assert (await gateway.approve(row, by="ada")).json()["approvals"]["by"] == ["ada"]


async def test_not_by_shuts_a_person_out_on_every_account(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    row = await gateway.approval(notBy=[f"{chat.platform}:{chat.users['ada']}"])

    await chat.press(await chat.card("Not to be decided by ada"), "Approve", by="ada")

    await chat.told("ada", "shut out")
    assert rule_of(await gateway.approve(row, by="ada")) == "separation"
    assert (await gateway.approve(row, by="bob")).status_code == 200


@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"approvalsNeeded": 3}, "approvalsNeeded"),
        ({"approvalsNeeded": 0}, "approvalsNeeded"),
        ({"approvalsNeeded": 2, "notBy": ["bob"]}, "approvalsNeeded"),
        ({"notBy": ["ada", "bob"]}, "notBy"),
        (
            {"kind": "question", "questions": [{"question": "?"}], "approvalsNeeded": 2},
            "approvalsNeeded",
        ),
    ],
)
async def test_a_count_that_cannot_be_reached_is_refused(gateway, fields, param):
    body = {"kind": "approval", "title": "Pay?", **fields}
    refused = await gateway.call("POST", "/v1/requests", body)
    assert (refused.status_code, refused.json()["error"]["param"]) == (422, param)


async def test_only_approvals_that_a_route_can_gather_count_as_reachable(receiver, new_gateway):
    gateway = new_gateway()
    add_responder(gateway, receiver)
    vouching = {"to": ["webhook:tickets"], "people": True}
    bob_and_another = {"to": ["person:bob"], "approvalsNeeded": 2}
    routes = {
        "one-token": [vouching],
        "vouches-for-ada": [{**vouching, "to": ["webhook:tickets", "person:ada"]}],
        "token-then-bob": [vouching, "person:bob"],
        "ada": ["person:ada"],
        "ada-then-bob": ["person:ada", bob_and_another],
    }
    for name, tiers in routes.items():
        add_route(gateway, *tiers, name=name)
    await gateway.start()
    two = {"approvalsNeeded": 2}

    for route, fields, status in (
        ("one-token", {}, 201),
        ("one-token", two, 422),
        ("vouches-for-ada", two, 422),
        ("token-then-bob", two, 201),
        ("ada", {**two, "onTimeout": "escalate", "expiresInMs": 60_000}, 422),
        ("ada-then-bob", {}, 201),
        ("ada-then-bob", two, 201),
    ):
        body = {"kind": "approval", "title": "Pay?", "route": route, **fields}
        assert (await gateway.call("POST", "/v1/requests", body)).status_code == status, body


async def test_a_tiers_floor_never_falls_again(new_gateway):
    gateway = new_gateway()
    add_route(gateway, {"to": ["person:ada"], "approvalsNeeded": 2}, "owners")
    await gateway.start()
    row = await gateway.approval(approvalsNeeded=1)
    await escalate(gateway, row, "ada")

    assert (await gateway.approve(row, by="bob")).status_code == 202
    assert (await gateway.approve(row, by="ada")).status_code == 200


async def test_bulk_approval_says_that_another_owner_is_needed(gateway):
    row = await gateway.approval(approvalsNeeded=2)
    order = {"ids": [row["hitlId"]], "verdict": "approve"}

    first = (await gateway.call("POST", "/v1/requests/bulk", order, by="ada")).json()
    second = (await gateway.call("POST", "/v1/requests/bulk", order, by="bob")).json()

    assert (first["decided"], first["skipped"]) == ([], [])
    assert [(it["hitlId"], it["missing"]) for it in first["counted"]] == [(row["hitlId"], 1)]
    assert second["decided"] == [row["hitlId"]]


async def test_two_approvals_at_once_both_count(gateway_on_each_database):
    gateway = gateway_on_each_database
    row = await gateway.approval(approvalsNeeded=2)

    replies = await asyncio.gather(gateway.approve(row, by="ada"), gateway.approve(row, by="bob"))

    assert sorted(reply.status_code for reply in replies) == [200, 202]
