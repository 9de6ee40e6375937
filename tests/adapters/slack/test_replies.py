"""Slack's flat threads: what answers a card, and what does not."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.slack import ask, quote_of
from tests.support.waiting import until


async def is_pending(gateway, row):
    return (await gateway.read(row))["requestStatus"] == "pending"


def start_thread(slack):
    root = slack.people["cleo"].say(slack.team_chat, "About the launch")
    return root.ts, f"{slack.address(slack.team_chat)}:{root.ts}"


async def test_a_reply_is_stored_as_it_was_typed(slack, gateway):
    typed = "a<b && c>d &lt; https://a.example/?b=1&c=2 www.a.example me@a.example #team"
    row, card = await ask(gateway, slack)

    await slack.reply(card, typed, by="ada")

    assert await quote_of(gateway, row) == typed
    assert (await slack.closed(card)).pings == ()


@pytest.mark.parametrize("subtype", ["thread_broadcast", "file_share"])
async def test_a_reply_sent_to_the_channel_too_or_with_a_file_answers(slack, gateway, subtype):
    row, card = await ask(gateway, slack)

    slack.people["ada"].say(card.chat, "Oslo", thread=card.id, subtype=subtype)

    assert await quote_of(gateway, row) == "Oslo"


async def test_bots_edits_and_messages_outside_the_thread_answer_nothing(slack, gateway):
    ada = slack.people["ada"]
    root, address = start_thread(slack)
    earlier = ada.say(slack.team_chat, "Hello", thread=root)
    row, card = await ask(gateway, slack, chat=address)

    ada.say(card.chat, "from an app, in her name", thread=root, bot_id="B0OTHER")
    ada.say(card.chat, "from an old integration", thread=root, subtype="bot_message")
    ada.say(card.chat, "in the channel")
    ada.edit(earlier, "edited")
    ada.delete(earlier)
    ada.open_home()
    await slack.settled()

    assert await is_pending(gateway, row)
    assert await ada.last_delivery.ack == {}


async def test_a_late_event_for_a_reply_older_than_the_card_answers_nothing(slack, gateway):
    root, address = start_thread(slack)
    ada = slack.people["ada"]
    slack.sim.workspace.scopes.remove("channels:history")
    older = ada.say(slack.team_chat, "Lunch?", thread=root)
    slack.sim.workspace.scopes.add("channels:history")
    row, card = await ask(gateway, slack, chat=address)

    channel = slack.sim.workspace.channels[card.chat]
    await slack.sim.dispatcher.send_channel_event(channel, "history", channel.describe(older)).ack
    await slack.reply(card, "Oslo", by="ada")

    assert card.thread == root
    assert await quote_of(gateway, row) == "Oslo"


async def test_with_two_cards_in_a_thread_only_the_reply_button_answers(slack, gateway):
    root, address = start_thread(slack)
    region, region_card = await ask(gateway, slack, chat=address)
    size, size_card = await ask(gateway, slack, "Which size?", chat=address)

    await slack.reply(size_card, "Large", by="ada")
    await slack.told("ada", "Press Reply")
    assert await is_pending(gateway, size)

    await slack.press(region_card, "Reply", by="ada")
    assert await slack.submit("Oslo", by="ada") is None

    assert await quote_of(gateway, region) == "Oslo"
    assert await is_pending(gateway, size)
    assert {notice.thread for notice in slack.people["ada"].ephemerals} == {root}


async def test_a_notice_shows_where_the_person_is_looking(slack, gateway):
    _, card = await ask(gateway, slack)
    dan = slack.people["dan"]

    await slack.press(card, "Cancel", by="dan")
    await until(lambda: len(dan.ephemerals) == 1)
    await slack.reply(card, "Oslo", by="dan")
    await until(lambda: len(dan.ephemerals) == 2)
    await slack.press(card, "Cancel", by="dan")
    await until(lambda: len(dan.ephemerals) == 3)

    assert [notice.thread for notice in dan.ephemerals] == [None, card.id, None]
    assert slack.now(card) == card


async def test_a_notice_outlasts_a_hiccup(slack, gateway):
    _, card = await ask(gateway, slack)
    slack.sim.faults.fail_next("chat.postEphemeral")

    await slack.press(card, "Cancel", by="dan")

    assert await slack.told("dan", "owner")


async def test_a_reply_that_could_not_be_stored_is_not_acknowledged(
    either_slack, new_gateway, caplog
):
    gateway = await new_gateway(either_slack).start()
    row, card = await ask(gateway, either_slack)
    either_slack.sim.dispatcher.retry_delays = ()
    either_slack.sim.dispatcher.ack_seconds = 0.5  # over a socket, a refusal is only silence
    with closing(sqlite3.connect(gateway.folder / "data" / "sayso.db")) as database:
        database.execute(
            "CREATE TRIGGER broken BEFORE UPDATE ON requests BEGIN SELECT RAISE(FAIL, 'full'); END"
        )
        await either_slack.reply(card, "Oslo", by="ada")
        await until(lambda: "unacknowledged" in caplog.text)
        assert await either_slack.people["ada"].last_delivery.ack is None
        database.execute("DROP TRIGGER broken")

    await either_slack.repeat_last_update()

    assert await quote_of(gateway, row) == "Oslo"
    assert "Oslo" not in caplog.text
