"""A long text, which Telegram sends as several messages, is taken whole."""

import sqlite3
from contextlib import closing

import pytest

from gateway.frontends.chat import pastes
from tests.support.conversations import Talk, add_chief
from tests.support.secrets import ask_secret
from tests.support.slack import ask, quote_of
from tests.support.waiting import until

LINES = "\n".join(f"line {number:04d} of the log" for number in range(500))
TEXTS = {
    "lines": LINES,
    "words": " ".join(f"word{number}" for number in range(700)),
    "emoji": LINES.replace("log", "build 🎉"),
    # The second message begins as a command does.
    "paths": "\n".join(f"/help {number} 404" for number in range(400)),
    "unbroken": "0123456789" * 500,
    # The app prefers this break, so the first message is far from full.
    "early cut": f"{'a' * 2100}\n{'b' * 2500}",
}


@pytest.fixture(params=["polling", "webhook"])
async def telegram(request, new_chat):
    return await new_chat("telegram", request.param)


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(pastes, "PAUSE_SECONDS", 0.05)


async def test_a_pasted_reply_is_one_answer(telegram, running, ada):
    for name, text in TEXTS.items():
        row, card = await ask(running, telegram, f"Send {name}?")

        assert len(ada.paste(telegram.original(card), text)) > 1

        assert await quote_of(running, row) == text
    assert telegram.notices("ada") == []


async def test_a_long_reply_with_nothing_after_it_answers(telegram, running, ada):
    row, card = await ask(running, telegram)

    ada.reply(telegram.original(card), "x" * 4096)

    assert await quote_of(running, row) == "x" * 4096


async def test_a_long_command_is_obeyed(telegram, running):
    assert telegram.users["ada"] in await telegram.command(f"id {'x' * 3000}", by="ada")


async def test_a_kill_between_two_pieces_loses_neither(telegram, new_gateway, ada):
    gateway, updates = await new_gateway(telegram).spawn(), telegram.account.updates
    row, card = await ask(gateway, telegram)
    ada.paste(telegram.original(card), LINES)
    _, *rest = updates.pending
    for update in rest:
        updates.withhold(update)
    await telegram.settled()
    telegram.outage(True)  # so that the gateway cannot learn that no more is on its way
    await gateway.kill()
    telegram.outage(False)
    for update in rest:
        updates.release(update)

    await gateway.start()

    assert await quote_of(gateway, row) == LINES


async def test_other_messages_are_not_joined_to_a_long_one(telegram, new_gateway, ada):
    gateway = await new_gateway(telegram).start()
    asked = [await ask(gateway, telegram, f"Which {what}?") for what in ("log", "size", "day")]
    log, size, day = (telegram.original(card) for _, card in asked)
    await gateway.stop()
    ada.reply(log, "x" * 3000)
    telegram.people["bob"].reply(log, "from someone else")
    ada.reply(size, "y" * 3000)
    telegram.sim.clock.advance(60)
    ada.reply(size, "a minute later")
    ada.reply(day, "Monday")

    await gateway.start()

    log, size, day = [await quote_of(gateway, row) for row, _ in asked]
    assert log in ("x" * 3000, "from someone else")  # whichever was taken first
    assert (size, day) == ("y" * 3000, "Monday")


async def test_a_paste_outlasts_a_restart_under_a_new_name_and_is_never_stored_in_the_clear(
    telegram, running, ada, monkeypatch
):
    row, card = await ask(running, telegram)
    monkeypatch.setattr(pastes, "PAUSE_SECONDS", 3600)
    first, second = LINES[:4000].rsplit("\n", 1)[0], "the end"
    ada.reply(telegram.original(card), first)
    await telegram.settled()
    await telegram.repeat_last_update()
    await telegram.settled()
    await running.stop()
    with closing(sqlite3.connect(running.folder / "data" / "sayso.db")) as database:
        assert "of the log" not in "".join(database.iterdump())
    ada.reply(telegram.original(card), second)
    monkeypatch.setattr(pastes, "PAUSE_SECONDS", 0.05)
    running.config["bots"][0]["name"] = "renamed"

    await running.start()

    assert await quote_of(running, row) == f"{first}\n{second}"


async def test_a_paste_in_a_dm_is_one_turn(telegram, new_gateway, ada):
    gateway = new_gateway(telegram)
    add_chief(gateway)
    talk = Talk(await gateway.start(), telegram)

    ada.paste(ada.dm(telegram.account), LINES)

    await talk.says("Answer 1.", telegram.dm("ada"))
    assert await talk.turns() == 1


async def test_every_piece_of_a_pasted_secret_is_deleted(telegram, running, ada):
    await running.delivery(await ask_secret(running, addressee="ada"), "delivered")

    pieces = ada.paste(ada.dm(telegram.account), LINES)

    await until(lambda: all(piece.deleted for piece in pieces), "each piece to be deleted")


async def test_a_paste_that_is_too_long_for_an_answer_is_refused_whole(telegram, running, ada):
    row, card = await ask(running, telegram)

    ada.paste(telegram.original(card), "x" * 100_001)

    assert await telegram.told("ada", "100,000")
    assert (await running.read(row))["requestStatus"] == "pending"
