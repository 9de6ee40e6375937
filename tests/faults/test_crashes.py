"""`kill -9` at the worst moments."""

from tests.support.faults import card_of, hold_next_post
from tests.support.outcomes import steps


async def test_nothing_is_lost_or_applied_twice_across_kill_9(chat, new_gateway):
    gateway = await new_gateway(chat).spawn()
    questions = [{"question": "Name?"}, {"question": "Colour?"}, {"question": "Size?"}]
    form = await gateway.open({"kind": "question", "questions": questions})
    form_card = await card_of(gateway, chat, form)
    await chat.reply(form_card, "shop", by="ada")
    await chat.shows(form_card, "Question 2 of 3")
    hold = hold_next_post(chat, done=True)
    unrecorded = await gateway.approval("Posted, but not recorded?")
    await hold.reached.wait()
    unrecorded_card = await chat.card("Posted, but not recorded?")
    unposted = await gateway.approval("Stored, but not posted?")
    brief = await gateway.approval("Expires meanwhile?", expiresInMs=300)

    await gateway.kill()
    hold.release()
    await chat.reply(form_card, "green", by="ada")
    await gateway.spawn()

    await chat.shows(form_card, "Question 3 of 3")
    await card_of(gateway, chat, unposted)
    await chat.press(unrecorded_card, "Approve", by="bob")
    assert steps(await gateway.decided(unrecorded)).count("answered") == 1
    for message in chat.messages():
        if "Posted, but not recorded?" in message.text:
            assert "Approved by bob" in (await chat.closed(message)).text
    assert (await gateway.decided(brief))["requestStatus"] == "expired"

    # Another start reads the same replies again, where the platform keeps them.
    await gateway.kill()
    await gateway.start()
    await chat.reply(form_card, "large", by="ada")
    answers = (await gateway.decided(form))["response"]["answers"]
    assert answers == [{"text": "shop"}, {"text": "green"}, {"text": "large"}]


async def test_an_edit_that_was_queued_is_made_after_a_restart(chat, gateway):
    row = await gateway.approval()
    card = await card_of(gateway, chat, row)
    chat.outage(True)
    await gateway.approve(row)

    await gateway.stop()
    chat.outage(False)
    await gateway.start()

    assert "Approved by ada" in (await chat.closed(card)).text
