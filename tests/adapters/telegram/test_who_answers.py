"""What counts as a person's answer in Telegram, and what only looks like one."""

import pytest

from adapters.simulators.telegram.chats import Message


@pytest.fixture
async def question(telegram, running):
    """A pending question and its card."""
    row = await running.question("Which region?")
    card = telegram.original(await telegram.card("Which region?"))
    await running.delivery(row, "delivered")
    return row, card


async def is_pending(telegram, gateway, row):
    await telegram.settled()
    return (await gateway.read(row))["requestStatus"] == "pending"


async def test_an_anonymous_admin_answers_nothing_and_is_told(telegram, running, question, ada):
    row, card = question

    answer = await telegram.answer_to(ada.reply(card, "eu-west", anonymously=True))

    assert "anonymous" in answer.text.plain
    assert answer.silent
    assert await is_pending(telegram, running, row)


async def test_a_voice_note_answers_nothing_nor_does_an_edit(telegram, running, question, ada):
    row, card = question
    note = ada.reply_by_voice(card)
    await telegram.told("ada", "text")

    telegram.account.updates.allowed = []  # as if Telegram sent more than it was asked for
    ada.edit(note, "eu-west")

    assert telegram.account.updates.last.kind == "edited_message"
    assert await is_pending(telegram, running, row)


async def test_a_forwarded_card_cannot_be_answered(telegram, running, question, ada):
    row, card = question
    copy = ada.forward(card, ada.dm(telegram.account))
    assert copy.id == card.id

    ada.reply(copy, "eu-west")

    assert await is_pending(telegram, running, row)


async def test_forwarded_words_are_not_an_answer(telegram, running, question, ada):
    row, card = question
    bobs = telegram.people["bob"].say(card.chat, "eu-west")
    forwarded = ada.forward(bobs, card.chat)
    forwarded.reply_to = card

    telegram.account.updates.push("message", forwarded.to_json(), card.chat.id)

    assert await is_pending(telegram, running, row)


async def test_a_bot_answers_nothing_even_as_the_addressee(telegram, running, group):
    other = telegram.sim.add_bot("other_bot").user
    where = {"chat": telegram.address(telegram.hitl_chat), "addressee": f"telegram:{other.id}"}
    row = await running.question("Which region?", **where)
    card = telegram.original(await telegram.card("Which region?"))
    reply = Message(group, other, card.text, reply_to=card, id=99, date=card.date)

    telegram.account.updates.push("message", reply.to_json(), group.id)

    assert await is_pending(telegram, running, row)


async def test_a_command_is_no_answer_but_a_path_is(telegram, running, question, ada):
    row, card = question

    await telegram.answer_to(ada.reply(card, "/id"))
    ada.reply(card, "/help@other_bot")
    assert await is_pending(telegram, running, row)
    ada.reply(card, "/tmp is full")

    assert (await running.decided(row))["outcome"]["quote"] == "/tmp is full"


async def test_a_refused_reply_is_explained_in_a_dm_or_not_at_all(telegram, running, question):
    row, card = question
    newcomer = telegram.sim.add_person("newcomer")

    newcomer.reply(card, "eu-west")
    telegram.people["dan"].reply(card, "eu-west")

    assert await is_pending(telegram, running, row)
    sent_to = [message.chat.id for message in telegram.sim.sent_by(telegram.account)]
    assert sent_to == [card.chat.id, int(telegram.dm("dan"))]


async def test_each_press_is_answered_once_and_a_refusal_is_an_alert(telegram, running):
    await running.approval("Deploy v2?")
    card = await telegram.card("Deploy v2?")

    await telegram.press(card, "Approve", by="stranger")
    await telegram.press(card, "Approve", by="ada")

    refused, taken = telegram.account.queries.values()
    assert refused.alert and "owner" in refused.answer
    assert not taken.alert and "Approved" in taken.answer
    assert [call.method for call in telegram.sim.calls].count("answerCallbackQuery") == 2


async def test_a_press_too_old_to_answer_still_counts(telegram, running, ada):
    row = await running.approval("Deploy v2?")
    card = await telegram.card("Deploy v2?")

    query = ada.press(telegram.original(card), card.button("Approve"))
    telegram.sim.clock.advance(60)

    assert (await running.decided(row))["outcome"]["verdict"] == "approved"
    await telegram.closed(card)
    await telegram.settled()
    assert query.answer is None
