"""Approving with edits, from every surface."""

from tests.support.forms import CORRECTED, NESTED, REFUND, Filler, ask_refund, schema_with
from tests.support.routes import add_route, add_supervisors, escalate
from tests.support.widgets import PERCENT, opening

EDIT = {"actionId": "approve", "data": CORRECTED}
CHANGE = "Amount: 120 → 95.5"


def posted_from(page, **typed):
    """What a browser would send from the page, with Approve pressed."""
    boxes = {it.attributes["name"]: it.attributes["value"] for it in page.all("input")}
    texts = {it.attributes["name"]: it.text.removeprefix("\n") for it in page.all("textarea")}
    return {**boxes, **texts, "action": "0", **typed}


async def claim(gateway, row, **body):
    return (await gateway.call("POST", f"/v1/requests/{row['hitlId']}/claim", body)).status_code


async def test_the_asker_gets_the_edited_values_and_can_claim_only_those(gateway):
    row = await ask_refund(gateway)
    assert row["payload"]["editable"] == REFUND
    assert "edit" in row["allows"]

    for bad in ({"amount": 900}, {"order": 1}):
        refused = await gateway.answer(row, {**EDIT, "data": {**CORRECTED, **bad}})
        assert refused.json()["error"]["param"] == f"data.{next(iter(bad))}"
    assert (await gateway.answer(row, {**EDIT, "actionId": "deny"})).status_code == 422
    assert (await gateway.answer(row, EDIT, by="cleo")).status_code == 403
    decided = (await gateway.answer(row, EDIT)).json()

    assert (decided["outcome"]["verdict"], decided["response"]) == ("approved", EDIT)
    assert await claim(gateway, row) == await claim(gateway, row, data=REFUND["values"]) == 409
    assert await claim(gateway, row, data=CORRECTED) == 200


async def test_approved_as_it_was_it_is_claimed_with_those_values_or_none(gateway):
    for data in ({}, {"data": REFUND["values"]}):
        row = await ask_refund(gateway)
        await gateway.approve(row)

        assert await claim(gateway, row, data=CORRECTED) == 409
        assert await claim(gateway, row, **data) == 200


async def test_what_cannot_be_edited_soundly_is_refused(gateway):
    secret = schema_with(a={"type": "string", "writeOnly": True})
    for fields, param in [
        ({"editable": {**REFUND, "values": {"amount": "much"}}}, "editable.values"),
        ({"editable": {"values": {"password": "hunter2"}, "schema": {}}}, "editable.values"),
        ({"editable": {"values": {}, "schema": {"$ref": "#"}}}, "editable.schema"),
        ({"editable": {"values": {}, "schema": secret}}, "editable.schema"),
        ({"editable": {"values": {}}}, "editable.schema"),
        ({"editable": REFUND, "actions": [{"id": "a", "label": "A"}]}, "editable"),
    ]:
        body = {"kind": "approval", "title": "?", **fields}

        response = await gateway.call("POST", "/v1/requests", body)

        assert (response.status_code, response.json()["error"]["param"]) == (422, param)


async def test_it_is_never_remembered_or_approved_in_bulk(gateway):
    remember = {"key": "refunds", "forMs": 60_000}
    plain = await gateway.approval("Refund order 1187?", remember=remember)
    await gateway.answer(plain, {"actionId": "approve_and_remember"})

    row = await ask_refund(gateway, remember=remember)
    order = {"ids": [row["hitlId"]], "verdict": "approve"}
    bulk = await gateway.call("POST", "/v1/requests/bulk", order, by="ada")

    assert [action["id"] for action in row["payload"]["actions"]] == ["approve", "deny"]
    assert bulk.json()["skipped"][0]["reason"] == "not_bulkable"
    assert (await gateway.read(row))["requestStatus"] == "pending"


async def test_a_revision_shows_that_the_values_changed(gateway):
    older = await ask_refund(gateway)

    editable = {**REFUND, "values": CORRECTED}
    newer = await ask_refund(gateway, editable=editable, supersedes=older["hitlId"])

    assert [change["field"] for change in newer["payload"]["revision"]["changes"]] == ["values"]


async def test_an_edit_clears_earlier_approvals_and_a_bare_one_cannot_follow_it(gateway):
    row = await ask_refund(gateway, approvalsNeeded=2)
    await gateway.approve(row, by="ada")

    assert (await gateway.answer(row, EDIT, by="bob")).json()["approvals"]["by"] == ["bob"]
    bare = await gateway.approve(row, by="ada")
    assert (bare.status_code, bare.json()["error"]["code"]) == (409, "values_changed")
    joined = await gateway.answer(row, {**EDIT, "data": {**CORRECTED, "order": 1187.0}}, by="ada")

    assert joined.json()["outcome"]["verdict"] == "approved"


async def test_no_value_can_hide_or_pose_as_another(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    schema = schema_with(mode={"oneOf": [{"const": "drop", "title": "Keep"}]})
    values = {"mode": "drop", "memo": "ok\u202e\nAmount: 1"}

    await ask_refund(gateway, editable={"values": values, "schema": schema})

    card = await telegram.card("Refund")
    assert 'Mode: Keep = "drop"\nmemo: ok\\u202e\n  │ Amount: 1' in card.quoted


async def test_a_card_drawn_before_an_edit_approves_nothing(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    row = await ask_refund(gateway, approvalsNeeded=2)
    before = await chat.card("Amount: 120")
    await gateway.answer(row, EDIT, by="bob")
    after = await chat.shows(before, CHANGE)
    assert "Edited by bob" in after.text

    await chat.press(before, "Approve", by="ada")
    await chat.told("ada", "edited the values meanwhile")
    assert (await gateway.read(row))["approvals"]["by"] == ["bob"]
    await chat.press(after, "Approve with Amount: 95.5", by="ada")

    assert (await gateway.decided(row))["response"] == EDIT


async def test_an_amount_is_corrected_in_a_slack_modal(slack, new_gateway):
    gateway = await new_gateway(slack).start()
    values = {**REFUND["values"], "reason": "More than Slack can edit. " * 120}
    row = await ask_refund(gateway, editable={**REFUND, "values": values})
    card = await slack.card("Amount: 120")
    await slack.press(card, "Edit", by="ada")
    assert (await slack.modal("ada")).view["submit"]["text"] == "Approve these values"

    assert await slack.fill_in({"Amount": "900"}, by="ada") == {"Amount": "Must be at most 500."}
    assert await slack.fill_in({"Amount": "95,50"}, by="ada") == {}

    assert (await gateway.read(row))["response"]["data"] == {**values, "amount": 95.5}
    assert CHANGE in (await slack.closed(card)).text


async def test_a_modal_opened_before_an_edit_approves_nothing(slack, new_gateway):
    gateway = await new_gateway(slack).start()
    row = await ask_refund(gateway, approvalsNeeded=2)
    await slack.press(await slack.card("Amount: 120"), "Edit", by="ada")
    await slack.modal("ada")
    await gateway.answer(row, EDIT, by="bob")

    assert "meanwhile" in (await slack.fill_in({}, by="ada"))["Amount"]
    assert (await gateway.read(row))["approvals"]["by"] == ["bob"]


async def test_an_amount_is_corrected_on_a_telegram_card(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    row = await ask_refund(gateway)
    card = await telegram.card("Amount: 120")
    ada, bob = Filler(telegram, card, "ada"), Filler(telegram, card, "bob")

    await ada.presses("Edit", then="changed nothing yet")
    await ada.presses("Amount", then="ada is editing:")
    await bob.is_refused("80", "someone else's edit")
    await bob.presses("Stop editing", then="custom response")
    await ada.is_refused("95,50", "not showing where you are")
    await ada.types("95,50", then="not approved yet")
    await ada.presses("Approve with Amount: 95.5", then="Approved by ada")

    assert (await gateway.read(row))["response"] == EDIT
    assert CHANGE in telegram.now(card).text


async def test_a_plain_approve_does_not_pass_over_ones_own_edit(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    row = await ask_refund(gateway)
    card = await telegram.card("Amount: 120")
    ada, bob = Filler(telegram, card, "ada"), Filler(telegram, card, "bob")
    await ada.presses("Edit", then="changed nothing yet")
    await ada.presses("Amount", then="ada is editing:")
    await ada.types("40", then="not approved yet")
    await bob.presses("Stop editing", then="custom response")

    await ada.presses("Approve", then="Amount: 120 → 40")

    assert (await gateway.read(row))["requestStatus"] == "pending"


async def test_a_button_counts_the_edits_that_it_cannot_name_whole(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    actions = [{"id": "approve", "label": "Refund 120", "style": "success"}]
    row = await ask_refund(gateway, approvalsNeeded=2, actions=actions)
    card = await chat.card("Amount: 120")

    await gateway.answer(
        row, {**EDIT, "data": {**CORRECTED, "reason": "Lost in the post"}}, by="bob"
    )

    assert "✅ Approve with 2 edits" in (await chat.shows(card, CHANGE)).buttons


async def test_a_value_typed_for_an_overtaken_edit_does_not_close_it(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    row = await ask_refund(gateway, approvalsNeeded=2)
    ada = Filler(telegram, await telegram.card("Amount: 120"), "ada")
    await ada.presses("Edit", then="changed nothing yet")
    await ada.presses("Amount", then="ada is editing:")
    await gateway.answer(row, EDIT, by="bob")

    await ada.is_refused("80", "meanwhile")

    assert (await gateway.read(row))["requestStatus"] == "pending"


async def test_in_the_inbox_only_what_was_touched_changes(gateway, visit):
    ada = await visit(gateway)
    untouched, corrected = await ask_refund(gateway), await ask_refund(gateway)

    await ada.act(untouched, "answer", **posted_from(await ada.open(untouched)))
    page = await ada.act(corrected, "answer", **posted_from(await ada.open(corrected), f0="95,5"))

    assert (await gateway.read(untouched))["response"] == {"actionId": "approve"}
    assert (await gateway.read(corrected))["response"] == EDIT
    assert (page.one("del").text, page.one("ins").text) == ("120", "95.5")


async def test_a_page_drawn_before_an_edit_approves_nothing(gateway, visit):
    editable = {"values": {"hosts": [{"port": 80}]}, "schema": NESTED}
    row, ada = await ask_refund(gateway, editable=editable, approvalsNeeded=2), await visit(gateway)
    before = await ada.open(row)
    edit = {"actionId": "approve", "data": {"hosts": [{"port": 443}]}}
    await gateway.answer(row, edit, by="bob")

    after = await ada.act(row, "answer", **posted_from(before))
    assert after.status == 409
    assert "Edited by bob" in after.text
    await ada.act(row, "answer", **posted_from(after))

    assert (await gateway.read(row))["response"] == edit


async def test_advice_to_approve_other_values_says_which(telegram, new_gateway, visit):
    gateway = new_gateway(telegram)
    add_supervisors(gateway, "boss")
    add_route(gateway, "supervisor:boss", "owners")
    await gateway.start()
    refund = await ask_refund(gateway)
    release = await gateway.approval(actions=[opening("ui://engine/form")], responseSchema=PERCENT)

    await escalate(gateway, refund, "boss", advice=EDIT)
    await escalate(gateway, release, "boss", advice={"actionId": "open", "data": {"percent": 5}})

    assert f"Advice: Approve, with:\n{CHANGE}" in (await telegram.card("Refund order")).text
    assert "Look closer, with: Percent: 5" in (await (await visit(gateway)).open(release)).text
