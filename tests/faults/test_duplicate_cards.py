"""A Telegram card that was posted twice, because the response to its first post was lost."""

from datetime import timedelta

import pytest

from gateway.core.outbox.retries import failing_jobs
from gateway.model import clock
from tests.support.faults import card_of, caught_up, hold_next_post
from tests.support.waiting import until


@pytest.fixture
async def gateway(telegram, new_gateway):
    return await new_gateway(telegram).start()


def chatter(telegram, *lines):
    return [telegram.people["dan"].say(telegram.groups[telegram.hitl_chat], line) for line in lines]


async def posted_twice(gateway, telegram, title, between=(), **fields):
    """Returns the row, and the card that the gateway has no record of."""
    telegram.lose_next_post_response()
    row = await gateway.approval(title, **fields)
    stray = await telegram.card(title)
    chatter(telegram, *between)
    await gateway.delivery(row, "delivered")
    return row, stray


async def test_a_duplicate_closes_with_its_card_and_the_search_disturbs_no_one(telegram, gateway):
    title = "Pay 😀 @ada " + "very " * 50 + "much?"
    row, stray = await posted_twice(gateway, telegram, title, ["Lunch?", "At noon"], message="Yes")

    await gateway.approve(row)

    assert "Approved by ada" in (await telegram.closed(stray)).text
    group = telegram.groups[telegram.hitl_chat]
    (note,) = [message for message in group.history if message.reply_to]
    assert (note.reply_to, note.silent, note.deleted) == (telegram.original(stray), True, True)


async def test_another_requests_duplicate_that_looks_the_same_is_left_alone(telegram, gateway):
    _, others_stray = await posted_twice(gateway, telegram, "Deploy v2?")
    telegram.sim.faults.fail_next("sendMessage")  # so a duplicate seems to exist, but does not
    row = await gateway.approval("Deploy v2?")
    card = await card_of(gateway, telegram, row)

    await gateway.approve(row)
    await telegram.closed(card)
    await caught_up(gateway, telegram)

    group = telegram.groups[telegram.hitl_chat]
    assert [each.reply_to.id for each in group.history if each.reply_to] == [int(others_stray.id)]
    assert telegram.now(others_stray) == others_stray


async def test_a_duplicate_out_of_reach_decides_nothing_and_closes_when_pressed(telegram, gateway):
    row, stray = await posted_twice(gateway, telegram, "Deploy v2?", ["Lunch?"] * 10)
    await gateway.cancel(row)
    await caught_up(gateway, telegram)
    assert telegram.now(stray).buttons

    await telegram.press(stray, "Approve", by="ada")

    await telegram.told("ada", "Cancelled")
    assert "Cancelled" in (await telegram.closed(stray)).text


def notes(telegram):
    return [it for it in telegram.groups[telegram.hitl_chat].history if "Checking" in it.text.plain]


async def all_notes_have_gone(gateway, telegram):
    async def is_done():
        return not await gateway.ctx.read(lambda tables: tables.outbox.in_queue(queue_name))

    queue_name = f"chat:{telegram.address(telegram.hitl_chat)}"
    await until(is_done, "the chat's queue to empty")
    return notes(telegram) and all(note.deleted for note in notes(telegram))


async def test_a_note_that_could_not_be_deleted_is_deleted_later(telegram, gateway):
    chatter(telegram, *["Lunch?"] * 100)  # which come before the card, and need no look
    row, stray = await posted_twice(gateway, telegram, "Deploy v2?")
    telegram.sim.faults.fail_next("deleteMessage", times=2)

    await gateway.approve(row)

    await telegram.closed(stray)
    assert await all_notes_have_gone(gateway, telegram)
    assert sum(call.method == "sendMessage" for call in telegram.sim.calls) < 20


async def test_a_note_is_deleted_after_a_crash_and_only_notes_are(telegram, new_gateway):
    gateway = await new_gateway(telegram).spawn()
    row, stray = await posted_twice(gateway, telegram, "Deploy v2?")
    hold = hold_next_post(telegram, done=True)
    await gateway.approve(row)
    await hold.reached.wait()
    await gateway.kill()
    hold.release()
    (left,) = notes(telegram)
    (quotation,) = chatter(telegram, f"> {left.text.plain}")

    await gateway.start()

    await telegram.closed(stray)
    await until(lambda: left.deleted, "the note to go")
    assert not quotation.deleted and not telegram.original(stray).deleted


async def test_a_post_that_gets_no_answer_in_time_is_not_soon_made_again(
    telegram, new_gateway, monkeypatch
):
    monkeypatch.setattr("adapters.telegram.api.ANSWER_TIMEOUT", 2)
    gateway = await new_gateway(telegram).start()
    hold = hold_next_post(telegram, done=True)
    row = await gateway.approval("Deploy v2?")

    async def failed():
        return await failing_jobs(gateway.ctx)

    (job,) = await until(failed, "the post to time out")
    hold.release()

    in_25_s = clock.now() + timedelta(seconds=25)
    assert await gateway.ctx.read(lambda tables: tables.outbox.due_queues(in_25_s)) == []
    assert "may have posted" in job.last_error
    await telegram.press(await telegram.card("Deploy v2?"), "Approve", by="ada")
    assert (await gateway.decided(row))["approved"]
    assert len(telegram.messages()) == 1
