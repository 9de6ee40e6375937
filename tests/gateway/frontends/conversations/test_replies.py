"""Replies to cards."""

from gateway.frontends.conversations.unused_replies import unused_replies
from gateway.model import clock
from tests.support.conversations import Talk, add_chief
from tests.support.waiting import until

CONVERSING = {"onReply": "conversation", "blocking": False}


async def talking(new_gateway, chat, database=""):
    gateway = new_gateway(chat, database=database)
    add_chief(gateway)
    gateway.write("billing/rules.context.md", "---\nfeature: billing\nkeep: 1\n---\nNet 30.\n")
    gateway.write("rules.context.md", "---\nfeature: travel\n---\nFly economy.\n")
    return await gateway.start(), Talk(gateway, chat)


async def unconsumed(gateway, is_hooked=lambda event: False):
    found = await gateway.ctx.read(lambda tables: unused_replies(tables, is_hooked, clock.now()))
    return [request.id for request in found]


async def test_a_reply_is_recorded_and_answered_once_with_its_features_context(chat, new_gateway):
    gateway, talk = await talking(new_gateway, chat)
    fields = {"message": "All 12.\nDue today.", "metadata": {"vault": "v-77"}, "feature": "billing"}
    row, card = await talk.card("Send invoices?", **fields, **CONVERSING)
    assert "continue the conversation" in card.text and "custom response" not in card.text

    await chat.reply(card, "Only <b>late</b> *ones*", by="ada")
    answer = await talk.says("Answer 1.", card.chat)
    await chat.repeat_last_update()

    assert await talk.turns() == 1
    assert (await gateway.read(row))["outcome"]["quote"] == "Only <b>late</b> *ones*"
    message = "> Send invoices?\n> All 12.\n> Due today.\n\nOnly <b>late</b> *ones*"
    assert talk.stdin(1) == f"Net 30.\n\n{message}\n"
    assert "v-77" not in str(talk.event(1))
    if chat.platform == "slack":
        assert answer.thread == card.id and not chat.replies_to(card)
    else:
        assert chat.original(answer).reply_to.text.plain.startswith("Only")

    await chat.reply(answer, "Me too", by="stranger")
    await chat.reply(answer, "Me three", by="cleo")
    await chat.reply(answer, "And April?", by="bob")
    await chat.reply(await talk.says("Answer 2."), "Thanks", by="ada")
    await talk.says("Answer 3.")
    assert (talk.stdin(2), talk.stdin(3)) == ("Net 30.\n\nAnd April?\n", "Thanks\n")
    assert talk.history(2) == [message, "Answer 1."]
    assert await talk.turns() == 3
    assert await unconsumed(gateway) == []


async def test_a_closed_card_talks_only_with_those_who_could_have_answered(chat, new_gateway):
    gateway, talk = await talking(new_gateway, chat)
    _, card = await talk.card("Book it?", feature="travel", **CONVERSING)
    await chat.press(card, "Approve", by="ada")
    await chat.reply(card, "Why?", by="cleo")
    await chat.reply(card, "Why?", by="stranger")
    _, plain = await talk.card("Deploy?")
    assert "custom response" in plain.text and "conversation" not in plain.text
    await chat.reply(plain, "Not yet", by="ada")
    schema = {"type": "object", "properties": {"pin": {"type": "string", "writeOnly": True}}}
    secret = await gateway.open({"kind": "input", "title": "PIN?", "responseSchema": schema})
    await gateway.delivery(secret, "delivered")
    await gateway.cancel(secret)
    await chat.reply(await chat.card("PIN?"), "4711", by="ada")
    assert await talk.turns() == 0

    await chat.reply(card, "Why?", by="bob")

    await talk.says("Answer 1.")
    assert talk.stdin(1) == "Fly economy.\n\n> Book it?\n> ✅ Approved by ada\n\nWhy?\n"


async def test_a_guest_has_a_conversation_of_their_own(telegram, new_gateway, database):
    gateway, talk = await talking(new_gateway, telegram, database)
    place = {"chat": telegram.address(telegram.team_chat), "addressee": "cleo"}
    row = await gateway.question("Lunch?", **place, **CONVERSING)
    await gateway.delivery(row, "delivered")
    card = await telegram.card("Lunch?")

    await telegram.reply(card, "Soup", by="ada")
    owners = await talk.says("Answer 1.")
    await telegram.reply(owners, "Let me in", by="cleo")
    await telegram.reply(card, "Salad", by="cleo")
    await telegram.reply(await talk.says("Answer 2."), "She is right", by="bob")
    await talk.says("Answer 3.")

    assert talk.history(2) == [] and talk.stdin(2).endswith("Salad\n")
    assert (talk.event(2)["person"], talk.event(2)["isOwner"]) == ("cleo", False)
    assert talk.history(3)[1:] == ["Answer 2."]
    assert await unconsumed(gateway) == []


async def test_only_the_last_question_converses_and_a_dialog_counts(slack, new_gateway):
    gateway, talk = await talking(new_gateway, slack)
    questions = [{"question": "Where?"}, {"question": "When?"}]
    row = await gateway.open({"kind": "question", "questions": questions, **CONVERSING})
    await gateway.delivery(row, "delivered")
    card = await slack.card("Where?")
    assert "conversation" not in card.text

    await slack.reply(card, "Oslo", by="ada")
    card = await slack.shows(card, "continue the conversation")
    assert await talk.turns() == 0
    await slack.press(card, "Reply", by="ada")
    await slack.submit("May", by="ada")

    assert (await talk.says("Answer 1.")).thread == card.id
    assert "Oslo" in talk.stdin(1) and talk.stdin(1).endswith("\n\nMay\n")


async def test_nothing_is_said_to_a_counterpart_or_in_an_unadmitted_chat(telegram, new_gateway):
    _, talk = await talking(new_gateway, telegram)
    client = {"chat": telegram.address(telegram.team_chat), "addressee": "cleo", "business": True}
    _, card = await talk.card("Give 10% off?", **client, **CONVERSING)
    await telegram.reply(card, "Make it 5", by="ada")
    await talk.says("Answer 1.", telegram.dm("ada"))
    assert talk.posted(telegram.team_chat) == []

    group = telegram.chat_without_bot()
    await telegram.add_bot(group, by="ada")
    await talk.card("Read on?", chat=telegram.address(group), **CONVERSING)
    telegram.remove_bot(group)
    await telegram.add_bot(group, by="stranger")
    await telegram.reply(await telegram.card("Read on?"), "Go on", by="ada")
    await telegram.told("ada", "cannot hold a conversation here")
    assert await talk.turns() == 1


async def test_with_no_role_to_run_nothing_is_promised_and_replies_are_listed(
    telegram, new_gateway
):
    gateway = await new_gateway(telegram).start()
    talk = Talk(gateway, telegram)
    typed, card = await talk.card("Send?", **CONVERSING)
    assert "custom response" in card.text and "conversation" not in card.text
    await telegram.reply(card, "Later", by="ada")
    await telegram.told("ada", "recorded as a custom response")
    await telegram.reply(card, "Hello?", by="ada")
    await telegram.told("ada", "already closed")
    helped = await telegram.command("help", by="ada")
    assert "/pending" in helped and "/new" not in helped and "talk" not in helped

    detached = await gateway.question(blocking=False)
    await gateway.answer(detached, {"answers": [{"text": "Mars"}]})
    await gateway.answer(await gateway.approval(blocking=True), {"customReply": "Waited for"})
    await gateway.approved(blocking=False)

    assert await unconsumed(gateway) == [detached["hitlId"], typed["hitlId"]]
    assert await unconsumed(gateway, is_hooked=lambda event: True) == []
    gateway.write("role-chief.md", "---\nrun: [cat]\n---\n")
    gateway.write("a.context.md", "---\nfeature: billing\n---\nNet 30.\n")
    await until(lambda: gateway.ctx.brain().contexts and "chief" in gateway.ctx.brain().roles)
    assert "/new" in await telegram.command("help", by="ada")
