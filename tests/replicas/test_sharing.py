"""Replicas that are all well act as one gateway."""

import asyncio
import re

import psycopg
import pytest

from tests.support import grants
from tests.support.events import listening
from tests.support.faults import card_of, hold_next_post
from tests.support.hooks import written
from tests.support.replicas import (
    GATED,
    add_shared_hook,
    cards_titled,
    open_gate,
    polling,
    start_all,
    waiting_on,
)
from tests.support.waiting import until


async def test_asked_on_one_and_answered_on_another_it_wakes_a_waiter_on_the_third(
    telegram, slack, new_replicas
):
    replicas = new_replicas(telegram, slack)
    add_shared_hook(replicas, "cat >> fired")
    first, second, third = await start_all(replicas)
    row = await first.approval("By the API")
    wait = await waiting_on(third, row)

    await second.approve(row)

    assert (await wait).json()["requestStatus"] == "answered"
    assert await polling(replicas) == [first]
    assert "Standing by" in (await third.call("GET", "/readyz", by="ada")).text

    for chat in (telegram, slack):
        row = await second.approval(f"In {chat.platform}")
        wait = await waiting_on(second, row)
        await chat.press(await card_of(third, chat, row), "Approve", by="ada")
        assert (await wait).json()["requestStatus"] == "answered"

    titles = ["By the API", "In slack", "In telegram"]
    for chat in (telegram, slack):
        await chat.closed(await chat.card("In slack"))
        assert [len(cards_titled(chat, title)) for title in titles[1:]] == [1, 1]
    assert sorted(await written(first, "fired", 3)) == titles


async def test_a_stream_resumed_on_another_replica_has_no_gap_and_no_repeat(new_replicas):
    replicas = await start_all(new_replicas())
    async with listening(replicas[0]) as events:
        await replicas[1].approval()
        position = (await anext(events))["id"]

    # Every replica sweeps for these, and each must expire once.
    asking = asyncio.gather(*(each.approval(expiresInMs=1) for each in replicas * 6))
    received = []
    for replica in replicas * 2:
        async with listening(replica, after=position) as events:
            received += [await anext(events) for _ in range(6)]
        position = received[-1]["id"]

    names = ("hitl:requested", "hitl:responded")
    expected = [(row["hitlId"], name) for row in await asking for name in names]
    assert sorted((each["data"]["hitlId"], each["event"]) for each in received) == sorted(expected)


async def test_a_hooks_order_and_concurrency_hold_across_replicas(new_replicas):
    replicas = new_replicas()
    add_shared_hook(replicas, GATED, concurrency=1)
    await start_all(replicas)
    for number, replica in enumerate(replicas * 2):
        await replica.approved(f"n{number}")

    assert await written(replicas[0], "fired") == ["start n0"]
    open_gate(replicas)

    expected = [f"{step} n{number}" for number in range(6) for step in ("start", "end")]
    assert await written(replicas[0], "fired", 12) == expected


async def test_a_burst_from_all_replicas_sounds_once_and_keeps_its_order(telegram, new_replicas):
    replicas = await start_all(new_replicas(telegram))

    for number, replica in enumerate(reversed(replicas)):
        await replica.approval(f"Deploy n{number}")

    await telegram.card("Deploy n2")
    shown = [(re.search(r"n\d", card.text)[0], card.silent) for card in telegram.messages()]
    assert shown == [("n0", False), ("n1", True), ("n2", True)]


@pytest.mark.parametrize(
    ("platform", "mode"), [("slack", "socket"), ("slack", "http"), ("telegram", "webhook")]
)
async def test_an_answer_counts_while_another_replica_is_still_recording_the_card(
    platform, mode, new_chat, new_replicas, caplog
):
    chat = await new_chat(platform, mode)
    sender, receiver = await start_all(new_replicas(chat, count=2))
    hold = hold_next_post(chat, done=True)
    row = await receiver.question("Which region?")
    card = await chat.card("Which region?")

    await chat.reply(card, "eu-west", by="bob")
    for _ in range(5):  # the reply reaches the receiver during these
        await receiver.read(row)
    hold.release()

    assert (await sender.decided(row))["outcome"]["quote"] == "eu-west"
    await chat.closed(card)

    hold = hold_next_post(chat, done=True)
    row = await receiver.approval("Deploy now?")
    card = await chat.card("Deploy now?")
    await chat.press(card, "Approve", by="ada")
    hold.release()

    assert "Approved by ada" in (await chat.closed(card)).text
    assert len(chat.messages()) == 2
    assert "Slack counts" not in caplog.text


async def test_a_replica_that_lacks_a_new_bot_or_hook_leaves_their_work_to_one_that_has_them(
    telegram, new_replicas
):
    (old,), (new,) = new_replicas(count=1), new_replicas(telegram, count=1)
    add_shared_hook([new], GATED, concurrency=1)
    await start_all([old, new])
    for title in ("One", "Two", "Three"):
        await new.approved(title)
        await card_of(old, telegram, await new.approval(title))

    open_gate([new])

    assert (await written(new, "fired", 6))[-1] == "end Three"


async def test_risks_follow_the_new_policy_once_the_last_old_replica_has_left(new_replicas):
    old, new = new_replicas(count=2)
    grants.write_policy(old, {"crm:read": {"risk": "safe"}})
    grants.write_policy(new, {"crm:read": {"risk": "dangerous"}})
    await start_all([new, old])
    row = await old.approval(capability="crm:read")
    assert row["risk"] == "safe"

    await old.stop()

    async def rated_again():
        return (await new.read(row))["risk"] == "dangerous"

    await until(rated_again, "the request to be rated again")


async def test_a_request_that_another_replica_has_locked_delays_no_other_deadline(
    shared_database, new_replicas
):
    (replica,) = await start_all(new_replicas(count=1))
    with psycopg.connect(shared_database) as other:
        locked = await replica.approval(expiresInMs=1000)
        other.execute("SELECT FROM requests WHERE id = %s FOR UPDATE", [locked["hitlId"]])

        later = await replica.approval(expiresInMs=2000)
        assert (await replica.decided(later))["requestStatus"] == "expired"

    assert (await replica.decided(locked))["requestStatus"] == "expired"
