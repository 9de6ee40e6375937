"""A card gets through, or the asker can see why not."""

import asyncio

from tests.support.faults import card_of, caught_up, hold_next_post
from tests.support.hooks import add_hook, written
from tests.support.outcomes import steps
from tests.support.waiting import until


async def test_an_outage_is_visible_and_the_card_follows_it(chat, gateway):
    chat.outage(True)
    row = await gateway.approval()

    async def complaint():
        delivery = (await gateway.read(row))["delivery"]
        return delivery if delivery["lastError"] else None

    assert (await until(complaint))["state"] == "queued"
    chat.outage(False)

    delivery = (await gateway.delivery(row, "delivered"))["delivery"]
    assert delivery["attempts"] >= 2
    assert delivery["lastError"] is None
    assert len(chat.messages()) == 1


async def test_a_flood_limit_delays_cards_and_keeps_their_order(chat, gateway):
    chat.flood_limit_next_post(1)
    rows = [await gateway.approval(f"Invoice {number}?") for number in range(3)]

    cards = [await card_of(gateway, chat, row) for row in rows]

    assert chat.messages() == cards


async def test_a_card_whose_post_seemed_to_fail_works_and_closes_with_its_duplicate(chat, gateway):
    chat.lose_next_post_response()
    row = await gateway.approval()
    await gateway.delivery(row, "delivered")
    cards = chat.messages()
    # Only Slack lets a bot look for what it has posted.
    assert len(cards) == {"telegram": 2, "slack": 1}[chat.platform]

    await chat.press(cards[0], "Approve", by="ada")

    for card in cards:
        assert "Approved by ada" in (await chat.closed(card)).text


async def test_a_press_that_overtakes_the_post_counts(chat, gateway):
    hold = hold_next_post(chat, done=True)
    row = await gateway.approval()
    await hold.reached.wait()
    (card,) = chat.messages()

    press = asyncio.create_task(chat.press(card, "Approve", by="ada"))
    await gateway.decided(row)
    hold.release()
    await press

    assert "Approved by ada" in (await chat.closed(card)).text


async def test_a_request_closed_while_its_card_is_on_the_way_leaves_no_live_card(chat, gateway):
    hold = hold_next_post(chat)
    on_the_way, behind = await gateway.approval("First?"), await gateway.approval("Second?")
    await hold.reached.wait()

    await gateway.cancel(on_the_way)
    await gateway.cancel(behind)
    hold.release()

    await caught_up(gateway, chat)
    first, _marker = chat.messages()
    assert not first.buttons
    assert "Cancelled" in first.text


async def test_a_refused_card_falls_back_to_the_hitl_chat_and_says_why(chat, gateway):
    chat.remove_bot(chat.team_chat)
    row = await gateway.question(options=["eu", "us"], chat=chat.address(chat.team_chat))

    card = await card_of(gateway, chat, row)

    assert card.chat == chat.hitl_chat
    assert f"{chat.address(chat.team_chat)} refused it" in card.text
    await chat.press(card, "eu", by="ada")
    assert (await gateway.decided(row))["outcome"]["quote"] == "eu"


async def test_a_waiter_learns_that_its_card_is_undeliverable(chat, gateway):
    chat.remove_bot(chat.team_chat)
    chat.remove_bot(chat.hitl_chat)
    hold = hold_next_post(chat)
    row = await gateway.approval(chat=chat.address(chat.team_chat))
    path = f"/v1/requests/{row['hitlId']}"
    waiter = asyncio.create_task(gateway.call("GET", path, wait=300))
    await hold.reached.wait()
    await gateway.call("GET", path, wait=0.1)
    hold.release()

    seen = (await waiter).json()

    assert (seen["requestStatus"], seen["delivery"]["state"]) == ("pending", "undeliverable")
    assert seen["delivery"]["lastError"]
    assert steps(seen).count("undeliverable") == 1
    assert (await gateway.approve(row)).status_code == 200


async def test_a_hook_hears_that_a_card_is_undeliverable(chat, new_gateway):
    gateway = new_gateway(chat)
    add_hook(gateway, "alarm", event="hitl:undeliverable", sh="cat >> alarms")
    await gateway.start()
    chat.remove_bot(chat.hitl_chat)

    await gateway.approval("Lost?")

    assert await written(gateway, "alarms") == ["Lost?"]


async def test_one_slow_chat_holds_up_no_other(chat, gateway):
    hold = hold_next_post(chat)
    await gateway.approval("Slow?", chat=chat.address(chat.team_chat))
    await hold.reached.wait()

    await card_of(gateway, chat, await gateway.approval("Quick?"))

    assert chat.messages(chat.team_chat) == []
    hold.release()


async def test_a_blocking_card_goes_before_a_backlog_and_a_burst_sounds_once(chat, gateway):
    hold = hold_next_post(chat)
    backlog = [await gateway.approval("Digest 0?")]
    await hold.reached.wait()
    backlog += [await gateway.approval(f"Digest {number}?") for number in (1, 2)]
    urgent = await gateway.approval("Urgent?", blocking=True)
    hold.release()

    cards = [await card_of(gateway, chat, row) for row in (backlog[0], urgent, *backlog[1:])]

    assert chat.messages() == cards
    if chat.platform == "telegram":  # Slack has no silent messages
        assert [card.silent for card in cards] == [False, False, True, True]
