"""Whether a typed reply is an answer or a comment."""

from tests.support.faults import card_of, is_pending, told_times
from tests.support.forms import Filler, ask_form, schema_with
from tests.support.waiting import until


async def comments_on(gateway, row, count):
    async def enough():
        comments = (await gateway.read(row))["comments"]
        return comments if len(comments) >= count else None

    return [(it["by"], it["text"]) for it in await until(enough, f"{count} comments")]


async def test_a_reply_that_mentions_another_person_is_a_comment(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    row = await gateway.approval()
    card = await card_of(gateway, chat, row)
    assert "A reply that mentions someone is only a comment." in card.text

    await chat.reply(card, "@ada have a look", by="cleo")
    await chat.reply(card, "@bob can you look?", by="ada")
    await comments_on(gateway, row, 1)  # Slack's events may be handled in any order
    await chat.reply(card, "anyone @here?", by="ada")
    await chat.reply(card, "@bob " + "x" * 4000, by="ada")

    await chat.told("ada", "None of it was recorded")
    said = await comments_on(gateway, row, 2)
    assert said == [("ada", "@bob can you look?"), ("ada", "anyone @here?")]
    assert sum("It decides nothing" in it for it in chat.notices("ada")) == 1
    assert chat.notices("cleo") == chat.replies_to(card) == []

    own_words = "@ada here: use @types/node, and mail bob@a.example"
    await chat.reply(card, own_words, by="ada")
    reply = (await gateway.decided(row))["response"]["customReply"]
    assert reply.endswith(own_words.removeprefix("@ada"))


async def test_a_telegram_mention_needs_no_username(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    row = await gateway.approval()
    card = telegram.original(await card_of(gateway, telegram, row))

    telegram.people["ada"].reply(card, "Robert, you?", mentions={"Robert": telegram.people["bob"]})

    assert await comments_on(gateway, row, 1) == [("ada", "Robert, you?")]


async def test_cards_that_share_a_slack_thread_take_comments_in_a_dialog(slack, new_gateway):
    gateway = await new_gateway(slack).start()
    root = slack.people["cleo"].say(slack.team_chat, "About the launch")
    thread = f"{slack.address(slack.team_chat)}:{root.ts}"
    joint = await gateway.approval("Pay?", approvalsNeeded=2, chat=thread)
    other = await gateway.approval("Ship?", allowReply=False, chat=thread)
    card, _ = [await card_of(gateway, slack, row) for row in (joint, other)]
    assert "Press Comment to comment." in card.text
    assert "Reply…" not in card.buttons

    await slack.reply(card, "@bob lunch?", by="ada")
    await slack.reply(card, "Fine by me", by="ada")
    await told_times(slack, "ada", "Press Reply or Comment", 1)
    await slack.press(card, "Comment", by="ada")
    assert await slack.submit("Fine by me", by="ada") is None

    assert await comments_on(gateway, joint, 1) == [("ada", "Fine by me")]
    assert (await slack.card("ada says")).quoted == "Fine by me"
    assert (await gateway.read(other))["comments"] == []
    assert len(slack.notices("ada")) == 1
    assert await is_pending(gateway, joint)


async def test_a_reply_to_a_sign_in_is_never_stored(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    row = await gateway.open({"kind": "sign_in", "service": "Mail", "url": "https://a.example/in"})
    card = await card_of(gateway, telegram, row)

    await telegram.reply(card, "hunter2", by="ada")
    await telegram.reply(card, "@bob it is hunter2", by="ada")

    await telegram.told("ada", "use its link")
    await telegram.told("ada", "not stored")
    assert "hunter2" not in str(await gateway.read(row))
    assert "comment" not in card.text


async def test_a_mention_fills_in_only_a_text_field(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    row = await ask_form(gateway, schema_with(budget={"type": "number"}, post={"type": "string"}))
    ada = Filler(telegram, await card_of(gateway, telegram, row), "ada")

    await telegram.reply(ada.card, "@bob how much is left?", by="ada")
    await ada.types("12", then="Field 2")
    await ada.types("Thanks, @bob!", then="Post: Thanks, @bob!")

    assert await comments_on(gateway, row, 1) == [("ada", "@bob how much is left?")]
