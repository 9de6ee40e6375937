"""Replicas that stop, die, or lose the database."""

import asyncio

import psycopg

from tests.support.faults import card_of, choices, hold_next_post
from tests.support.hooks import written
from tests.support.processes import lines_of
from tests.support.replicas import (
    GATED,
    add_shared_hook,
    cards_titled,
    open_gate,
    polling,
    start_all,
    until_ready,
    waiting_on,
)
from tests.support.waiting import PATIENCE, until


async def test_a_killed_replicas_work_is_taken_over_and_a_live_ones_is_not(telegram, new_replicas):
    replicas = doomed, second, third = new_replicas(telegram)
    add_shared_hook(replicas, GATED)
    add_shared_hook([second, third], GATED, "slow", event="hitl:requested")
    await doomed.spawn()
    await doomed.approved("Orphan")
    await written(doomed, "fired")
    await start_all([second, third])
    pending = await second.approval("Pressed later")
    card = await card_of(second, telegram, pending)
    assert await polling(replicas) == [doomed]
    hold = hold_next_post(telegram)
    await third.approval("Cut short")
    await hold.reached.wait()

    await doomed.kill()

    await telegram.press(card, "Approve", by="ada")
    assert (await third.decided(pending))["requestStatus"] == "answered"
    assert len(await polling([second, third])) == 1
    await telegram.card("Cut short")
    started = ["start Orphan", "start Orphan", "start Pressed later"]
    assert sorted(await written(doomed, "fired", 3)) == started
    open_gate(replicas)
    open_gate([second])
    once_each = ["end Cut short", "end Pressed later", "start Cut short", "start Pressed later"]
    assert sorted(await written(second, "fired", 4)) == once_each


async def test_a_rolling_restart_repeats_no_card_and_no_hook(telegram, new_replicas):
    replicas = first, second = new_replicas(telegram, count=2)
    add_shared_hook(replicas, GATED)
    for replica in replicas:
        replica.config["server"]["drainSeconds"] = PATIENCE
    await first.start()

    async def replace(leaving, staying, title):
        (first.folder / "go").unlink(missing_ok=True)
        hold = hold_next_post(telegram, done=True)
        row = await leaving.approval(title)
        await hold.reached.wait()
        await leaving.approve(row)
        await until(lambda: f"start {title}" in lines_of(first.folder / "fired"))
        await staying.start()

        stopping = asyncio.create_task(leaving.stop())
        await until(lambda: polling([staying]), "the other replica to poll")
        hold.release()
        open_gate(replicas)
        await stopping

        assert "Approved by ada" in (await telegram.closed(await telegram.card(title))).text

    await replace(first, second, "One")
    await replace(second, first, "Two")

    assert len(telegram.messages()) == 2
    assert lines_of(first.folder / "fired") == ["start One", "end One", "start Two", "end Two"]


async def test_a_slack_reply_that_went_to_a_departing_replica_is_fetched(slack, new_replicas):
    staying, leaving = await start_all(new_replicas(slack, count=2))
    row = await staying.question()
    card = await card_of(staying, slack, row)
    slack.sim.dispatcher.hold_next()  # never released, as if it had died with the replica
    await slack.reply(card, "eu-west", by="bob")

    await leaving.stop()

    assert (await staying.decided(row))["outcome"]["quote"] == "eu-west"


async def test_a_flood_wait_holds_for_the_replica_that_takes_over(telegram, new_replicas):
    first, _ = await start_all(new_replicas(telegram, count=2))
    hold = hold_next_post(telegram)
    telegram.flood_limit_next_post(3)
    for title in ("Before", "Told to wait", "After"):
        await first.approval(title)
    hold.release()
    await until(lambda: is_paused(first.config["database"]), "the chat to be paused")

    await first.stop()

    await telegram.card("After")
    assert ["Told to wait" in card.text for card in telegram.messages()] == [False, True, False]


def is_paused(database):
    with psycopg.connect(database) as db:
        return db.execute("SELECT FROM outbox WHERE pauses_until IS NOT NULL").rowcount > 0


async def test_work_that_ends_while_the_database_is_away_is_not_done_again(
    telegram, postgres, new_replicas, caplog
):
    replicas = first, second, third = new_replicas(telegram)
    add_shared_hook(replicas, GATED)
    await start_all(replicas)
    hold = hold_next_post(telegram, done=True)
    row = await second.approval("Posted meanwhile")
    await hold.reached.wait()
    await second.approved("Fired meanwhile")
    await written(first, "fired")
    wait = await waiting_on(third, row)

    await asyncio.to_thread(postgres.stop)
    try:
        hold.release()
        open_gate(replicas)
        await until(lambda: caplog.text.count("waiting to be recorded") >= 2)
    finally:
        await asyncio.to_thread(postgres.start)

    await until_ready(replicas)
    await telegram.press(await card_of(first, telegram, row), "Approve", by="ada")
    assert (await wait).json()["requestStatus"] == "answered"
    assert len(await polling(replicas)) == 1
    await telegram.closed(await telegram.card("Posted meanwhile"))
    assert len(cards_titled(telegram, "Posted meanwhile")) == 1
    fired = await written(first, "fired", 4)
    assert fired.count("start Fired meanwhile") == 1


async def test_a_replica_that_hears_nothing_from_the_database_stops_polling(
    telegram, relay, new_replicas
):
    (alone,) = new_replicas(telegram, count=1)
    alone.config["database"] = relay.url
    await alone.start()
    await until(lambda: telegram.account.updates.polled, "a long poll")

    relay.freeze()
    try:
        await until(lambda: not telegram.account.updates.polled, "the long poll to end")
    finally:
        relay.mend()

    await until(lambda: telegram.account.updates.polled, "polling to go on")


async def test_a_replica_that_was_cut_off_catches_up_and_mends_the_card_that_it_drew_late(
    telegram, relay, new_replicas
):
    cut_off, other = new_replicas(telegram, count=2)
    cut_off.config["database"] = relay.url
    await start_all([cut_off, other])
    row = await other.question(questions=[choices("Colour?", "Red"), choices("Size?", "Big")])
    card = await card_of(other, telegram, row)
    wait = await waiting_on(cut_off, row)
    late_edit = telegram.sim.faults.hold_next("editMessageText")
    await telegram.press(card, "Red", by="ada")
    await late_edit.reached.wait()

    relay.cut()
    await other.cancel(row)
    await telegram.closed(card)
    late_edit.release()
    await until(lambda: telegram.now(card).buttons, "the late edit to land")
    relay.mend()

    assert (await wait).json()["requestStatus"] == "cancelled"
    await telegram.closed(card)
