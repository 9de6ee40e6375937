"""An approval's `call`: shown as it is, and claimed only as it was approved."""

import pytest

REFUND = {"name": "refund", "arguments": {"order": 1187, "amount": 1200, "notify": True}}
NUMBERS = {"order": {"type": "integer", "readOnly": True}, "amount": {"type": "number"}}
EDITABLE = {"schema": {"properties": {**NUMBERS, "notify": {"type": "boolean"}}}}
TOKEN = "ghp_" + "a1B2" * 9


def refund_with(**changed):
    return {**REFUND, "arguments": {**REFUND["arguments"], **changed}}


async def refused_param(reply):
    error = (await reply).json()["error"]
    return error["code"], error["param"]


async def test_a_claim_succeeds_only_with_the_call_that_was_approved(gateway_on_each_database):
    gateway = gateway_on_each_database
    row = await gateway.approved(call=REFUND)
    assert row["payload"]["call"] == REFUND

    for other in (
        None,
        {**REFUND, "name": "charge"},
        {"name": "refund"},
        refund_with(amount=1201),
        refund_with(amount="1200"),
        refund_with(notify=1),
        refund_with(reason=None),
    ):
        assert await refused_param(gateway.claim(row, call=other)) == ("operation_mismatch", "call")

    respelled = {"arguments": {"notify": True, "amount": 1200.0, "order": 1187}, "name": "refund"}
    assert (await gateway.claim(row, call=respelled)).status_code == 200


async def test_beside_a_call_an_operation_is_checked_if_it_is_sent(gateway):
    row = await gateway.approved(call=REFUND, operation="refund 1187")

    assert (await refused_param(gateway.claim(row, "refund 1187")))[1] == "call"
    assert (await refused_param(gateway.claim(row, "refund 1", call=REFUND)))[1] == "operation"
    assert (await gateway.claim(row, call=REFUND)).status_code == 200


async def test_an_approval_with_no_call_is_not_claimed_for_one(gateway):
    row = await gateway.approved()

    assert await refused_param(gateway.claim(row, call=REFUND)) == ("operation_mismatch", "call")


async def test_a_secret_argument_is_stored_nowhere_and_must_still_be_claimed_exactly(gateway):
    arguments = {"password": "hunter2!", "run": [f"push {TOKEN}"], TOKEN: 1, f"{TOKEN}x": 2}
    call = {"name": "deploy", "arguments": arguments}

    row = await gateway.approved(call=call)

    shown = row["payload"]["call"]
    assert list(shown["arguments"].values()) == ["[redacted]", ["push [redacted]"], 1, 2]
    assert row["payload"]["hiddenCharacters"] == len("hunter2!") + 3 * len(TOKEN) + 1
    assert not (await gateway.approval(call=call))["bulkable"]
    guessed = {**call, "arguments": {**arguments, "password": "hunter3!"}}
    for other in (shown, guessed):
        assert (await gateway.claim(row, call=other)).status_code == 409
    assert (await gateway.claim(row, call=call)).status_code == 200
    on_disk = b"".join(it.read_bytes() for it in (gateway.folder / "data").glob("*.db*"))
    assert b"deploy" in on_disk
    assert b"hunter" not in on_disk
    assert TOKEN.encode() not in on_disk


async def test_an_edited_call_is_claimed_only_with_the_edited_arguments(gateway):
    row = await gateway.approval(call=REFUND, editable=EDITABLE)
    lowered = refund_with(amount=12)

    await gateway.answer(row, {"actionId": "approve", "data": lowered["arguments"]})

    for other in (REFUND, {**lowered, "name": "charge"}):
        assert (await gateway.claim(row, call=other)).status_code == 409
    assert (await gateway.claim(row, call=lowered, data=REFUND["arguments"])).status_code == 409
    assert (await gateway.claim(row, call=lowered)).status_code == 200


@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"call": {"arguments": {}}}, "call.name"),
        ({"call": {"name": "a\nb"}}, "call.name"),
        ({"call": {"name": "a", "arguments": [1]}}, "call.arguments"),
        ({"call": refund_with(text="x" * 100_000)}, "call.arguments"),
        ({"call": REFUND, "kind": "question", "questions": [{"question": "?"}]}, "call"),
        ({"call": REFUND, "editable": {**EDITABLE, "values": {"amount": 5}}}, "editable.values"),
        ({"call": refund_with(amount="much"), "editable": EDITABLE}, "editable"),
        ({"call": refund_with(note=TOKEN), "editable": EDITABLE}, "editable"),
        ({"call": refund_with(more={TOKEN: 1}), "editable": EDITABLE}, "editable"),
        ({"editable": EDITABLE}, "editable.values"),
    ],
)
async def test_a_call_that_cannot_be_shown_or_edited_soundly_is_refused(gateway, fields, param):
    reply = await gateway.call("POST", "/v1/requests", {"kind": "approval", "title": "?", **fields})

    assert (reply.status_code, reply.json()["error"]["param"]) == (422, param)
    assert TOKEN not in reply.text


async def test_a_card_shows_every_argument_and_none_can_pose_as_another(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    arguments = {"to": "<b>@here</b>\u202e", "a: 1, b": "5", "body": 'Hi "Al"\n  amount: 1'}

    await gateway.approval("Send it?", call={"name": "mail.send", "arguments": arguments})

    card = await chat.card("Send it?")
    lines = ["mail.send", '  to: "<b>@here</b>\\u202e"', '  "a: 1, b": "5"', "  body:"]
    assert "\n".join([*lines, '  │ Hi "Al"', "  │   amount: 1"]) in card.quoted
    assert "Invisible characters" in card.text
    assert chat.pinged(card) == ["ada", "bob"]


async def test_a_call_too_long_for_a_card_is_sent_whole_before_it(chat, new_gateway):
    gateway = await new_gateway(chat).start()

    await gateway.approval("Refund?", call=refund_with(text="x " * 30_000, last="the end"))

    assert "only part of it" in (await chat.card("Refund?")).text
    assert 'last: "the end"' in chat.files()[0]


async def test_a_long_name_over_many_values_does_not_hold_up_the_gateway(gateway):
    """Reading the whole name again for each value took minutes."""
    arguments = {"k" * 49_000 + "_password": [1] * 15_000 + ["hunter2!"]}

    row = await gateway.approval(call={"name": "load", "arguments": arguments})

    assert row["payload"]["hiddenCharacters"] == len("hunter2!")
