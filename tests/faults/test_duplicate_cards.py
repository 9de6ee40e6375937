"""A Telegram card that was posted twice, because the response to its first post was lost."""

import pytest

from tests.support.faults import card_of, caught_up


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
