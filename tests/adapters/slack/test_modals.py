"""The dialog behind a card's Reply button."""

import pytest

from tests.support.slack import ask


@pytest.fixture
async def asked(slack, gateway):
    return await ask(gateway, slack, addressee="cleo")


async def test_a_modal_shows_the_question_and_answers_it(either_slack, new_gateway):
    gateway = await new_gateway(either_slack).start()
    row, card = await ask(gateway, either_slack)

    await either_slack.press(card, "Reply", by="ada")
    assert "Which region?" in (await either_slack.modal("ada")).appearance.text
    assert await either_slack.submit("a &lt; <b>", by="ada") is None

    assert (await gateway.read(row))["outcome"]["quote"] == "a &lt; <b>"


async def test_a_refused_text_can_be_corrected_in_the_same_modal(slack, gateway, asked):
    row, card = asked
    await slack.press(card, "Reply", by="cleo")

    assert await slack.submit("  ", by="cleo")
    assert await slack.submit("Oslo", by="cleo") is None

    assert (await gateway.read(row))["outcome"]["quote"] == "Oslo"


async def test_a_late_submission_is_told_the_outcome_in_the_modal(slack, gateway, asked):
    row, card = asked
    await slack.press(card, "Reply", by="cleo")
    await gateway.answer(row, {"customReply": "Lima"})

    error = await slack.submit("Oslo", by="cleo")

    assert "already closed" in error
    assert (await gateway.read(row))["outcome"]["quote"] == "Lima"


async def test_a_stale_trigger_asks_for_another_press(slack, asked):
    _, card = asked
    hold = slack.sim.faults.hold_next("views.open")
    await slack.press(card, "Reply", by="cleo")
    slack.sim.triggers.expire_all()
    hold.release()

    await slack.told("cleo", "Press the button again")
    assert slack.people["cleo"].modal is None

    await slack.press(card, "Reply", by="cleo")
    assert await slack.submit("Oslo", by="cleo") is None


async def test_a_modal_that_slack_refuses_opens_without_its_context(slack, asked):
    _, card = asked
    slack.sim.faults.fail_next("views.open", "view_too_large")

    await slack.press(card, "Reply", by="cleo")

    assert "on the card" in (await slack.modal("cleo")).appearance.text
