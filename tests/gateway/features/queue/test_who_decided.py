"""The record tells a person's own answer from one that was remembered, or left to judgment."""

import csv
import io
from importlib import import_module

from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import text

from gateway.features.queue.service import statistics_by_day
from gateway.frontends.turns.prompts import answer_prompt
from gateway.model.actors import PersonActor
from tests.support.clarifications import ask_sources, turn_off
from tests.support.queue import ids, listed

MIGRATION = "gateway.infra.db.migrations.versions.0009_name_the_responder"
SAME = {"operation": "make deploy", "remember": {"key": "deploy", "forMs": 600_000}}


async def pressed_then_remembered(gateway):
    pressed = await gateway.approval(**SAME)
    await gateway.answer(pressed, {"actionId": "approve_and_remember"})
    return pressed, await gateway.approval(**SAME)


async def left_to_judgment(gateway):
    row = await ask_sources(gateway, addressee="cleo")
    return (await gateway.answer(row, {"actionId": "best_judgment"}, by="cleo")).json()


async def responders(gateway):
    page = await gateway.call("GET", "/v1/requests", by="ada", facets="true")
    return page.json()["facets"]["responder"]


async def test_rows_facets_pages_and_exports_say_what_happened(gateway, visit):
    pressed, remembered = await pressed_then_remembered(gateway)
    left = await left_to_judgment(gateway)
    await turn_off(gateway, "cleo")
    await ask_sources(gateway, addressee="cleo")

    assert await responders(gateway) == {"best_judgment": 2, "person": 1, "remembered": 1}
    assert await listed(gateway, responder="person") == ids([pressed])
    assert await listed(gateway, approvedBy="ada") == ids([pressed])

    ada = await visit(gateway)
    closed = (await ada.get(view="closed")).text
    assert closed.count("Approved by ada") == 2  # one row, and the filter
    assert "Approved by ada 1 " in closed
    assert "Left to best judgment: nobody was asked" in closed
    for row, words in (
        (remembered, "Approved without asking, as ada allowed earlier"),
        (left, "Left to best judgment by cleo"),
    ):
        page = (await ada.open(row)).text
        assert words in closed
        assert page.count(words) == 2  # its outcome, and its timeline
        assert "Submitted" not in page and "Approved by" not in page
        assert words.lower() in (await gateway.cli("show", row["hitlId"])).out

    table = (await gateway.cli("list", "--sort", "oldest")).out.splitlines()[1:]
    statuses = [line.split()[1] for line in table]
    assert statuses == ["approved", "remembered", "best-judgment", "best-judgment"]

    export = (await gateway.cli("export", "--format", "csv")).out.removeprefix("\ufeff")
    rows = list(csv.DictReader(io.StringIO(export)))
    assert [(row["responder"], row["approvedBy"]) for row in rows[:3]] == [
        ("person", "ada"),
        ("remembered", "ada (remembered)"),
        ("best_judgment", ""),
    ]
    assert rows[0]["grantId"] == rows[1]["grantId"] != ""


async def test_the_time_to_answer_counts_neither(gateway):
    row, _ = await pressed_then_remembered(gateway)
    await gateway.approval(**SAME)
    await left_to_judgment(gateway)
    ada = PersonActor(gateway.ctx.config.listed("ada"), "inbox")
    pressed = await gateway.ctx.read(lambda tables: tables.requests.get(row["hitlId"]))

    today = (await statistics_by_day(gateway.ctx, ada))[-1]

    assert today.median_answer == pressed.resolution.at - pressed.created_at
    timed = gateway.ctx.metrics.registry.get_sample_value
    for kind, count in (("approval", 1), ("input", 0)):
        assert timed("sayso_time_to_answer_seconds_count", {"kind": kind}) == count


async def test_a_card_does_not_say_that_the_person_submitted_it(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    await ask_sources(gateway, addressee="cleo")
    card = await telegram.card("Which sources should I use?")

    await telegram.press(card, "Use best judgment", by="cleo")

    assert "Submitted" not in (await telegram.shows(card, "Left to best judgment by cleo")).text


async def test_a_resumed_agent_is_told_that_the_values_are_the_fallback(gateway):
    row = await left_to_judgment(gateway)
    request = await gateway.ctx.read(lambda tables: tables.requests.get(row["hitlId"]))

    prompt = answer_prompt(request, gateway.ctx.say)

    assert "cleo left it to your best judgment. Fallback values: {" in prompt.text


async def test_rows_that_an_earlier_version_stored_say_it_too(gateway_on_each_database):
    gateway = gateway_on_each_database
    _, remembered = await pressed_then_remembered(gateway)
    left = await left_to_judgment(gateway)
    lookalike = await gateway.approval(actions=[{"id": "best_judgment", "label": "You choose"}])
    await gateway.answer(lookalike, {"actionId": "best_judgment"})

    def as_it_was_stored_and_then_migrated(tables):
        db = tables.db
        for name in ("remembered", "best_judgment"):
            was = f"""replace(closure, '"responder":"{name}"', '"responder":"person"')"""
            db.execute(text(f"UPDATE requests SET responder = 'person', closure = {was}"))
        with Operations.context(MigrationContext.configure(db)):
            import_module(MIGRATION).upgrade()

    await gateway.ctx.write(as_it_was_stored_and_then_migrated)

    assert await responders(gateway) == {"person": 2, "best_judgment": 1, "remembered": 1}
    for row in (remembered, left):
        assert (await gateway.read(row))["outcome"] == row["outcome"]


async def test_not_by_is_on_the_row_the_page_and_the_export(gateway, visit):
    row = await gateway.approved(notBy=["bob"])

    assert row["notBy"] == ["bob"]
    assert "Not by bob" in (await (await visit(gateway)).open(row)).text
    assert "Not by      bob" in (await gateway.cli("show", row["hitlId"])).out
    export = (await gateway.cli("export", "--format", "csv")).out
    assert next(csv.DictReader(io.StringIO(export)))["notBy"] == "bob"


async def test_an_assistants_answer_is_not_passed_off_as_its_persons(chat, new_gateway, visit):
    gateway = new_gateway(chat)
    gateway.add_key("helper", person="ada", model=True)
    await gateway.start()
    row = await gateway.question()
    card = await chat.card("Which region?")

    answered = (await gateway.answer(row, {"answers": [{"text": "eu"}]}, by="helper")).json()

    assert (answered["respondedBy"], answered["outcome"]["responder"]) == ("ada", "assistant")
    assert await responders(gateway) == {"assistant": 1}
    assert "by ada's assistant" in (await chat.closed(card)).text
    assert "by ada's assistant" in (await (await visit(gateway)).open(row)).text
    assert "by ada's assistant" in (await gateway.cli("show", row["hitlId"])).out
