"""An answer lands on its own card, once, and every card shows what was stored."""

import asyncio
import sqlite3
from contextlib import closing, contextmanager

from tests.support.faults import card_of, caught_up, choices, is_pending
from tests.support.outcomes import gist, steps
from tests.support.waiting import until


async def test_of_presses_racing_across_platforms_one_wins(telegram, slack, new_gateway):
    gateway = await new_gateway(telegram, slack).start()
    for number in range(4):
        row = await gateway.approval(f"Release {number}?")
        cards = [await card_of(gateway, chat, row) for chat in (telegram, slack)]

        await asyncio.gather(
            telegram.press(cards[0], "Approve", by="ada"), slack.press(cards[1], "Deny", by="bob")
        )

        decided = await gateway.decided(row)
        outcome = f"{decided['outcome']['verdict'].capitalize()} by {decided['respondedBy']}"
        assert outcome in ("Approved by ada", "Denied by bob")
        assert steps(decided).count("answered") == 1
        assert outcome in (await telegram.closed(cards[0])).text
        assert outcome in (await slack.closed(cards[1])).text


async def test_cards_that_look_alike_each_take_their_own_answer(chat, gateway):
    rows = [await gateway.question(options=["eu", "us"]) for _ in range(3)]
    cards = [await card_of(gateway, chat, row) for row in rows]

    await chat.reply(cards[0], "asia", by="ada")
    await chat.press(cards[1], "us", by="ada")

    assert (await gateway.decided(rows[0]))["outcome"]["quote"] == "asia"
    assert (await gateway.decided(rows[1]))["outcome"]["quote"] == "us"
    assert await is_pending(gateway, rows[2])


async def test_a_repeated_update_takes_effect_once(chat, gateway):
    questions = [
        {"question": "Name?"},
        choices("Extras?", "cdn", "waf", multiSelect=True),
    ]
    row = await gateway.open({"kind": "question", "questions": questions})
    card = await card_of(gateway, chat, row)

    await chat.reply(card, "shop", by="ada")
    card = await chat.shows(card, "Question 2 of 2")
    await chat.repeat_last_update()
    await chat.press(card, "cdn", by="ada")
    await chat.repeat_last_update()
    await chat.press(card, "Done", by="ada")

    answers = (await gateway.decided(row))["response"]["answers"]
    assert answers == [{"text": "shop"}, {"selected": ["cdn"]}]


async def test_every_card_closes_when_the_answer_comes_from_elsewhere(telegram, slack, new_gateway):
    gateway = await new_gateway(telegram, slack).start()
    row = await gateway.approval(message="Ships the new checkout.", operation="make deploy")
    cards = {chat: await card_of(gateway, chat, row) for chat in (telegram, slack)}

    await gateway.answer(row, {"actionId": "deny", "note": "Not on a Friday."}, by="bob")

    for chat, card in cards.items():
        text = (await chat.closed(card)).text
        for kept in ("Deploy v2?", "Ships the new checkout.", "make deploy"):
            assert kept in text
        assert "Denied by bob" in text
        assert "Not on a Friday." in text
        assert "Approval needed" not in text


@contextmanager
def failing_last_write(gateway):
    """A decision's last statement fails, so all that came before it must be undone."""
    with closing(sqlite3.connect(gateway.folder / "data" / "sayso.db", timeout=30)) as db:
        db.execute("CREATE TRIGGER fault BEFORE INSERT ON steps BEGIN DELETE FROM lost; END")
        yield
        db.execute("DROP TRIGGER fault")


async def test_a_failed_write_shows_no_approval(chat, gateway, caplog):
    row = await gateway.approval()
    card = await card_of(gateway, chat, row)

    with failing_last_write(gateway):
        press = asyncio.create_task(chat.press(card, "Approve", by="ada"))
        await until(lambda: "unavailable" in caplog.text.lower(), "the press to fail")
        assert gist(await gateway.approve(row, by="bob")) == "503 unavailable"
        assert await is_pending(gateway, row)
        assert chat.now(card) == card
        assert not any("Approved" in notice for notice in chat.notices("ada"))
    press.cancel()

    await chat.press(card, "Approve", by="ada")
    assert "Approved by ada" in (await chat.closed(card)).text
    await caught_up(gateway, chat)
    assert steps(await gateway.read(row)).count("answered") == 1
