"""No approver's note is dropped, however many must approve."""

import asyncio
import csv
import io

from sayso import AsyncClient
from tests.support.forms import CORRECTED, ask_form, ask_refund, schema_with
from tests.support.gateway import token_of
from tests.support.grants import pending
from tests.support.hooks import add_hook, written
from tests.support.routes import add_route, add_supervisors, escalate
from tests.support.waiting import until

FIRST = "only after 18:00"


def approving(note, **more):
    return {"actionId": "approve", "note": note, **more}


def notes_on_the_timeline(row):
    return [
        (step["by"], step["detail"]["note"]) for step in row["timeline"] if "note" in step["detail"]
    ]


async def test_the_second_approver_sees_the_firsts_note_wherever_they_decide(
    chat, new_gateway, visit
):
    gateway = await new_gateway(chat).start()
    row = await gateway.approval(approvalsNeeded=2)
    card = await chat.card("Needs 2 owners")

    await gateway.answer(row, approving(FIRST), by="ada")

    assert FIRST in (await chat.shows(card, "ada approves, with a note:")).quoted
    page = await (await visit(gateway, "bob")).open(row)
    assert FIRST in page.one("div", id="escalation").text
    assert FIRST in page.one("section", id="timeline").text
    await chat.press(chat.now(card), "Approve", by="bob")
    assert (await chat.closed(card)).text.count(FIRST) == 1


async def test_the_asker_and_the_record_get_the_first_approvers_note(new_gateway):
    gateway = new_gateway()
    add_hook(gateway, "told", "{{note}}", sh="cat >> told; echo >> told")
    await gateway.start()
    row = await gateway.approval(approvalsNeeded=2)
    await gateway.answer(row, approving(FIRST), by="ada")
    await gateway.approve(row, by="bob")

    waited, shown, exported = await asyncio.gather(
        gateway.cli("wait", row["hitlId"]),
        gateway.cli("show", row["hitlId"]),
        gateway.cli("export", "--format=csv", by=None),
    )
    async with AsyncClient(gateway.url, token_of("ci")) as sayso:
        decision = await sayso.wait(row["hitlId"])

    assert decision.note == f"ada: {FIRST}"
    assert waited.out == f"approved by ada, bob: ada: {FIRST}\n"
    assert f"ada: approve; {FIRST}" in shown.out
    assert next(csv.DictReader(io.StringIO(exported.out)))["quote"] == f"ada: {FIRST}"
    assert f"ada: {FIRST}" in str(await written(gateway, "told"))


async def test_a_repeated_approval_adds_its_note_once_and_still_counts_once(gateway):
    row = await gateway.approval(approvalsNeeded=2)
    await gateway.approve(row, by="ada")

    for note in (FIRST, "and not on Friday", FIRST, None):
        assert (await gateway.answer(row, approving(note), by="ada")).status_code == 202
    await gateway.answer(row, approving("Fine.\nada: any time"), by="bob")

    closed = await gateway.read(row)
    assert notes_on_the_timeline(closed) == [("ada", FIRST), ("ada", "and not on Friday")]
    assert closed["response"]["note"] == (
        f"ada: {FIRST}\n\n  and not on Friday\nbob: Fine.\n  ada: any time"
    )


async def test_a_note_outlasts_an_edit_that_clears_its_approval(gateway, visit):
    row = await ask_refund(gateway, approvalsNeeded=2)
    await gateway.answer(row, approving(FIRST), by="ada")
    await gateway.answer(row, approving("Lowered", data=CORRECTED), by="bob")
    page = await (await visit(gateway)).open(row)

    await gateway.answer(row, approving(None, data=CORRECTED), by="ada")

    assert f"An approval by ada that no longer counts had a note: {FIRST}" in page.text
    note = (await gateway.read(row))["response"]["note"]
    assert note == f"ada, with an earlier approval: {FIRST}\nbob: Lowered"


async def test_a_denial_keeps_its_own_note_and_the_approvers_stays_visible(gateway, visit):
    row = await gateway.approval(approvalsNeeded=2)
    await gateway.answer(row, approving(FIRST), by="ada")

    await gateway.answer(row, {"actionId": "deny", "note": "Never"}, by="bob")

    assert (await gateway.read(row))["response"]["note"] == "Never"
    assert FIRST in (await (await visit(gateway)).open(row)).one("div", id="escalation").text


async def test_a_note_on_a_bulk_approval_that_is_one_of_two_reaches_the_asker(gateway, visit):
    row, ada = await gateway.approval(approvalsNeeded=2), await visit(gateway)
    await ada.post("/bulk", ids=row["hitlId"], verdict="approve", note=FIRST)

    await gateway.approve(row, by="bob")

    assert (await gateway.read(row))["outcome"]["quote"] == f"ada: {FIRST}"


async def test_the_note_on_a_supervisors_advice_is_shown_to_people(new_gateway, visit):
    gateway = new_gateway()
    add_supervisors(gateway, "boss")
    add_route(gateway, "supervisor:boss", "owners")
    await gateway.start()
    row = await gateway.approval()

    await escalate(gateway, row, "boss", advice=approving(FIRST))

    assert FIRST in (await (await visit(gateway)).open(row)).one("div", id="escalation").text


async def test_a_command_tells_the_note_on_an_answer_apart_from_the_answer(gateway):
    question = await gateway.question()
    form = await ask_form(gateway, schema_with(city={"type": "string"}))
    await gateway.answer(question, {"answers": [{"text": "Oslo"}], "note": FIRST})
    await gateway.answer(form, {"data": {"city": "Oslo"}, "note": FIRST})

    answered, submitted, shown = await asyncio.gather(
        gateway.cli("wait", question["hitlId"]),
        gateway.cli("wait", form["hitlId"]),
        gateway.cli("show", question["hitlId"]),
    )

    assert answered.out == "Oslo\n"
    assert FIRST not in submitted.out
    assert FIRST in answered.err
    assert FIRST in submitted.err
    assert FIRST in shown.out


async def test_a_command_that_is_run_is_preceded_by_the_note_on_its_approval(gateway):
    running = await gateway.begin_cli("run", "--", "echo", "done")
    (row,) = await until(lambda: pending(gateway), "the command to ask")

    await gateway.answer(row, approving(FIRST))

    out, err = await running.communicate()
    assert out == b"done\n"
    assert FIRST in err.decode()
