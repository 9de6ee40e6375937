"""A revision takes the place of an older request, and shows what changed."""

import asyncio

DRAFT = "Dear all. The office is closed on Friday. We regret any inconvenience. Best, Ops"
SHORTER = "Dear all. The office is closed on Friday. Best, Ops"


async def supersede(gateway, older, by="ci", headers=None, **fields):
    body = {"kind": "approval", "title": "Deploy v3?", "supersedes": older["hitlId"], **fields}
    return await gateway.call("POST", "/v1/requests", body, by=by, headers=headers)


async def test_make_it_shorter_leads_to_a_card_that_shows_the_change(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    writer = await gateway.register("writer")
    first = await gateway.approval("Send this?", message=DRAFT, by=writer)
    old_card = await chat.card("Send this?")
    await chat.reply(old_card, "make it shorter", by="ada")
    assert (await gateway.decided(first))["outcome"]["quote"] == "make it shorter"
    await gateway.stop()
    await gateway.start()

    second = await gateway.approval(
        "Send this?", message=SHORTER, supersedes=first["hitlId"], by=writer
    )

    new_card = await chat.card("What changed")
    assert "- We regret any inconvenience.\n  Best, Ops" in new_card.quoted
    assert not (await chat.shows(old_card, "A newer version has replaced this")).buttons
    await chat.press(old_card, "Approve", by="ada")
    await chat.told("ada", "already closed")
    assert (await gateway.read(second))["requestStatus"] == "pending"
    await chat.press(new_card, "Approve", by="ada")
    assert (await gateway.claim(second, by=writer)).json()["supersedes"] == first["hitlId"]
    older = await gateway.read(first)
    assert (older["outcome"]["verdict"], older["supersededBy"]) == ("replied", second["hitlId"])


async def test_an_open_request_closes_and_an_unused_approval_is_voided(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    first = await gateway.approval("Deploy v1?", operation="deploy v1")
    first_card = await telegram.card("Deploy v1?")

    second = (await supersede(gateway, first, title="Deploy v2?", operation="deploy v2")).json()

    await telegram.press(first_card, "Approve", by="ada")
    assert (await gateway.read(first))["outcome"]["verdict"] == "closed"
    second_card = await telegram.card("- deploy v1\n+ deploy v2")
    await telegram.press(second_card, "Approve", by="ada")

    await supersede(gateway, second, operation="deploy v3")

    assert "Approved by ada" in (await telegram.shows(second_card, "Voided")).text
    error = (await gateway.claim(second, "deploy v2")).json()["error"]
    assert (error["code"], error["detail"]) == ("not_approved", {"state": "voided"})
    assert (await gateway.read(second))["outcome"]["verdict"] == "approved"


async def test_the_card_warns_of_what_a_diff_cannot_show(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    operation = "pay --token=first-0123456789"
    first = await gateway.approved("Pay?", operation=operation)
    await gateway.claim(first, operation)

    await supersede(gateway, first, title="Pay?", operation=operation.replace("first", "other"))

    card = await telegram.card("A hidden part of the operation changed")
    assert "has been used already" in card.text
    assert "0123456789" not in card.text
    assert (await gateway.report(first, ok=True)).status_code == 200


async def test_a_diff_that_does_not_fit_is_attached_whole(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    lines = [f"rm old-{number}\u200b" for number in range(2000)]
    first = await gateway.approval(operation="\n".join(lines))
    await gateway.delivery(first, "delivered")

    await supersede(gateway, first, operation="true")

    assert "Too long for a card" in (await chat.card("What changed")).text
    removed = "\n".join(f"- rm old-{number}\\u200b" for number in range(2000))
    assert f"{removed}\n+ true" in chat.files()[-1]


async def test_a_claim_racing_a_revision_has_one_winner(gateway_on_each_database):
    gateway = gateway_on_each_database

    async def race(head_start):
        row = await gateway.approved()

        async def claim():
            for _ in range(head_start):
                await gateway.read(row)
            return await gateway.claim(row)

        claimed, *revisions = await asyncio.gather(
            claim(), supersede(gateway, row), supersede(gateway, row)
        )
        assert sorted(reply.status_code for reply in revisions) == [201, 409]
        (revision,) = [reply.json() for reply in revisions if reply.status_code == 201]
        won = claimed.status_code == 200
        assert (await gateway.read(row))["claim"]["state"] == ("claimed" if won else "voided")
        assert revision["payload"]["revision"]["alreadyClaimed"] == won

    await asyncio.gather(*(race(number % 3) for number in range(6)))


async def test_only_ones_own_request_can_be_superseded(gateway):
    parent = await gateway.register("planner")
    child = await gateway.register("coder", by=parent)
    row = await gateway.approval(by=child)

    for older, by in ((row, "other"), (row, parent), ({"hitlId": "hitl_none"}, "ci")):
        reply = await supersede(gateway, older, by)
        assert (reply.status_code, reply.json()["error"]["param"]) == (422, "supersedes")

    assert (await gateway.read(row))["requestStatus"] == "pending"


async def test_a_revision_that_is_refused_leaves_the_older_request_alone(new_gateway):
    gateway = new_gateway()
    gateway.add_key("small", maxPending=1)
    await gateway.start()
    approved, pending = await gateway.approved(by="small"), await gateway.approval(by="small")

    assert (await supersede(gateway, approved, "small")).status_code == 429
    assert (await supersede(gateway, pending, "small", title=None)).status_code == 422

    assert (await gateway.read(approved))["claim"] == {"state": "unclaimed"}
    key = {"Idempotency-Key": "v3"}
    replies = [await supersede(gateway, pending, "small", key) for _ in range(2)]
    assert [reply.status_code for reply in replies] == [201, 200]


async def test_a_revision_shows_that_it_is_harder_to_approve(telegram, new_gateway):
    gateway = new_gateway(telegram)
    gateway.config["routes"] = {"pair": [{"to": ["owners"], "approvalsNeeded": 2}]}
    await gateway.start()
    older = await gateway.approval("Deploy v3?")

    await supersede(gateway, older, route="pair", notBy=["cleo"])

    card = await telegram.card("Who decides")
    assert card.quoted.splitlines()[-3:] == [
        "+ route: pair",
        "+ approvalsNeeded: 2",
        "+ notBy: cleo",
    ]
