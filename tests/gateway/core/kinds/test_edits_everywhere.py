"""An edited approval says so wherever it is shown, and nothing acts on the values from before."""

import csv
import io
import json

import pytest

from tests.support.events import listening
from tests.support.hooks import SHOW, add_hook, written
from tests.support.queue import ids, listed
from tests.support.routes import add_responder

ASKED, LOWERED = {"order": 1187, "amount": 1200}, {"order": 1187, "amount": 34.5}
SCHEMA = {"properties": {"order": {"type": "integer"}, "amount": {"type": "number"}}}
AS_A_CALL = {"call": {"name": "refund", "arguments": ASKED}, "editable": {"schema": SCHEMA}}
AS_VALUES = {"editable": {"values": ASKED, "schema": SCHEMA}}
EDITED = {"by": "ada", "values": LOWERED, "changed": ["amount"]}
MARK = "Edited by ada: Amount: 1200 → 34.5"


@pytest.fixture(params=[AS_A_CALL, AS_VALUES], ids=["call", "values"])
def refund(request):
    return {"title": "Refund 1200?", "operation": "refund 1200", **request.param}


async def approve_with(gateway, row, values, by="ada"):
    reply = await gateway.answer(row, {"actionId": "approve", "data": values}, by)
    assert reply.is_success, reply.text
    return reply.json()


async def test_an_edit_leaves_the_arguments_in_the_order_asked(gateway):
    row = await gateway.approval(**AS_A_CALL)

    row = await approve_with(gateway, row, {"amount": 34.5, "order": 1187})

    assert list(row["payload"]["call"]["arguments"]) == ["order", "amount"]


async def test_the_row_search_and_the_export_have_the_approved_values(gateway, refund):
    untouched = await approve_with(gateway, await gateway.approval(**refund), ASKED)
    row = await approve_with(gateway, await gateway.approval(**refund), LOWERED)

    assert (row["edited"], untouched["edited"]) == (EDITED, None)
    assert await listed(gateway, q="34.5") == ids([row])
    assert set(await listed(gateway, q="1187")) == set(ids([row, untouched]))
    exported = await gateway.cli("export", "--format", "csv", by=None)
    plain, edited = csv.DictReader(io.StringIO(exported.out))
    assert (plain["editedBy"], edited["editedBy"]) == ("", "ada")
    assert json.loads(edited["editedValues"]) == LOWERED
    if "call" in refund:
        assert row["payload"]["call"] == {"name": "refund", "arguments": LOWERED}
        assert (edited["call"], json.loads(edited["arguments"])) == ("refund", LOWERED)


async def test_hooks_and_callbacks_get_nothing_to_act_on_from_before_the_edit(
    new_gateway, receiver, refund
):
    gateway = new_gateway()
    add_hook(gateway, "pay", run=SHOW)
    add_responder(gateway, receiver, "billing")
    await gateway.start()

    await approve_with(gateway, await gateway.approval(**refund, callback="billing"), LOWERED)

    (fired,), (called,) = await written(gateway, "shown"), await receiver.received(1)
    for event in (json.loads(fired)["event"], json.loads(called.body)):
        assert event["edited"] == EDITED
        assert event["payload"].pop("title") == "Refund 1200?"
        assert "1200" not in json.dumps(event["payload"])
        assert event["payload"]["editable"]["values"] == LOWERED


async def test_each_edit_is_a_step_and_a_replayed_event_has_the_values_of_its_time(gateway):
    row = await gateway.approval(**AS_A_CALL, operation="refund 1200", approvalsNeeded=2)
    raised = {**ASKED, "amount": 50}

    for values, by in ((LOWERED, "ada"), (LOWERED, "ada"), (raised, "bob"), (raised, "ada")):
        await approve_with(gateway, row, values, by)

    steps = [it for it in (await gateway.read(row))["timeline"] if it["type"] == "edited"]
    assert [(it["by"], it["detail"]["changes"]) for it in steps] == [
        ("ada", [{"label": "Amount", "before": "1200", "after": "34.5"}]),
        ("bob", [{"label": "Amount", "before": "34.5", "after": "50"}]),
    ]
    async with listening(gateway, after="0") as events:
        told = [(await anext(events))["data"] for _ in range(4)]
    assert [it["payload"]["call"]["arguments"] for it in told] == [ASKED, LOWERED, raised, raised]
    assert [it.get("edited", {}).get("by") for it in told] == [None, "ada", "bob", "bob"]
    assert ["operation" in it["payload"] for it in told] == [True, False, False, False]


async def test_a_card_and_the_pending_list_mark_the_edit(chat, new_gateway, refund):
    gateway = await new_gateway(chat).start()
    row = await gateway.approval(**refund, approvalsNeeded=2)
    card = await chat.card("Refund 1200?")

    await approve_with(gateway, row, LOWERED)

    card = await chat.shows(card, "before the edit:")
    assert card.text.lower().count("amount: 34.5") == 1
    pending = await chat.command("pending", by="bob")
    assert MARK in pending
    assert ("refund(order=1187, amount=34.5)" in pending) == ("call" in refund)


async def test_the_inbox_and_the_command_line_mark_the_edit(gateway, visit, refund):
    row = await approve_with(gateway, await gateway.approval(**refund), LOWERED)
    ada = await visit(gateway)

    listing, page = await ada.get("/", view="all"), await ada.open(row)

    assert MARK in listing.text
    assert MARK.partition(": ")[2] in page.one("li", **{"class": "step-edited"}).text
    for words in (["list"], ["show", row["hitlId"]], ["wait", row["hitlId"]]):
        assert "edited by ada to amount=34.5" in (await gateway.cli(*words)).out, words
