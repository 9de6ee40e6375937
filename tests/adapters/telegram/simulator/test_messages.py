"""The simulator refuses and alters what Telegram does, as python-telegram-bot meets it."""

import asyncio

import pytest
from telegram import InlineKeyboardButton as Button
from telegram import InlineKeyboardMarkup as Keyboard
from telegram import MessageEntity
from telegram.error import BadRequest, ChatMigrated, Forbidden, NetworkError, RetryAfter


def html(text):
    return {"text": text, "parse_mode": "HTML"}


def buttons(*rows):
    return {"text": "x", "reply_markup": Keyboard(rows)}


def entities(text, *given):
    return {"text": text, "entities": given}


REFUSED = [
    ({"text": " \n"}, "message text is empty"),
    ({"text": "x" * 4097}, "message is too long"),
    (html("<b></b>" * 5000 + "x"), "text is too long"),
    (html("a<br>b"), 'unsupported start tag "br" at byte offset 1'),
    (html("1 < 2"), "can't parse entities"),
    (html("<b><i>x</b></i>"), "unmatched end tag"),
    (html("<b>x"), "can't find end tag"),
    (entities("x", MessageEntity("bold", 0, 2)), "after the end of the text"),
    (entities("😀", MessageEntity("bold", 0, 1)), "middle of a utf-16 symbol"),
    (entities("x", MessageEntity("text_link", 0, 1, "http://localhost:80")), "wrong http url"),
    (entities("x", MessageEntity("text_link", 0, 1, "http://a.io/" + "x" * 9500)), "too_long"),
    (buttons([Button("a", callback_data="é" * 33)]), "button_data_invalid"),
    (buttons([Button("a", callback_data="a", style="muted")]), "invalid button style"),
    (buttons([Button("", callback_data="a")]), "must be non-empty"),
    (buttons([Button("a", url="http://localhost")]), "wrong http url"),
    (buttons([Button("a", callback_data="a")] * 9), "reply markup is too long"),
    (buttons(*[[Button("a", callback_data="a")]] * 101), "reply markup is too long"),
    (buttons(*[[Button("99", callback_data="a" * 32)]] * 99), "reply markup is too long"),
    ({"text": "x", "reply_to_message_id": 99}, "message to be replied not found"),
]


@pytest.mark.parametrize(("message", "reason"), REFUSED, ids=[reason for _, reason in REFUSED])
async def test_a_message_that_telegram_refuses_is_refused(client, group, message, reason):
    with pytest.raises(BadRequest, match=f"(?i){reason}"):
        await client.send_message(group.id, **message)

    assert group.messages == []


async def test_length_counts_code_points_after_parsing(client, group):
    sent = await client.send_message(group.id, **html("<b>" + "😀" * 4095 + "&amp;</b>"))

    assert sent.text == "😀" * 4095 + "&"
    assert sent.entities == (MessageEntity("bold", 0, 8191),)


async def test_text_is_altered_and_its_entities_move_with_it(client, group):
    bold = MessageEntity("bold", 8, 4)

    sent = await client.send_message(group.id, "\n a\tb\r\u202e bold ", entities=[bold])

    assert sent.text == "a b bold"
    assert list(sent.parse_entities().values()) == ["bold"]


async def test_mentions_commands_and_urls_are_detected_outside_code(client, group):
    text = "@<b>ada</b> /stop example.com a/b /usr/bin <code>@bob /go example.org</code>"

    sent = await client.send_message(group.id, **html(text))

    detected = sent.parse_entities(["mention", "bot_command", "url"])
    assert list(detected.values()) == ["@ada", "/stop", "example.com"]


async def test_entities_past_the_hundredth_are_lost_in_silence(client, group):
    sent = await client.send_message(group.id, **html("#tag " * 100 + "<b>late</b>"))

    assert {entity.type for entity in sent.entities} == {"hashtag"}


async def test_an_edit_drops_the_keyboard_and_must_change_something(client, group, ada):
    sent = await client.send_message(group.id, **buttons([Button("a", callback_data="a")]))

    assert (await sent.edit_text("x")).reply_markup is None
    with pytest.raises(BadRequest, match="Message is not modified"):
        await sent.edit_text("x")
    with pytest.raises(BadRequest, match="can't be edited"):
        await client.edit_message_text("y", group.id, ada.say(group, "mine").id)
    ada.delete(group.message(sent.id))
    with pytest.raises(BadRequest, match="to edit not found"):
        await sent.edit_text("y")


async def test_a_caption_is_shorter_than_a_message(client, group):
    with pytest.raises(BadRequest, match="caption is too long"):
        await client.send_document(group.id, b"x", caption="x" * 1025)


async def test_a_bot_writes_only_where_it_is_let_in(telegram, client, group, ada):
    newcomer = telegram.sim.add_person("newcomer")
    elsewhere = telegram.sim.add_group("Elsewhere", [ada])
    ada.set_status(telegram.account, group, "kicked")
    ada.set_status(telegram.account, ada.dm(telegram.account), "kicked")

    with pytest.raises(Forbidden, match="can't initiate conversation"):
        await client.send_message(newcomer.user.id, "x")
    with pytest.raises(BadRequest, match="Chat not found"):
        await client.send_message(elsewhere.id, "x")
    with pytest.raises(Forbidden, match="kicked from the supergroup chat"):
        await client.send_message(group.id, "x")
    with pytest.raises(Forbidden, match="blocked by the user"):
        await client.send_message(ada.user.id, "x")


async def test_an_upgraded_group_names_its_new_id(telegram, client, ada):
    basic = telegram.add_group("Small", basic=True)
    supergroup = ada.upgrade(basic)

    with pytest.raises(ChatMigrated) as moved:
        await client.send_message(basic.id, "x")

    assert moved.value.new_chat_id == supergroup.id


async def test_thread_one_and_closed_topics_refuse_messages(telegram, client, ada):
    forum = telegram.add_group("Forum", forum=True)
    topic = ada.create_topic(forum, "Deploys")

    sent = await client.send_message(forum.id, "x", message_thread_id=topic)

    assert sent.is_topic_message
    assert sent.reply_to_message.forum_topic_created.name == "Deploys"
    with pytest.raises(BadRequest, match="thread not found"):
        await client.send_message(forum.id, "x", message_thread_id=1)
    ada.close_topic(forum, topic)
    with pytest.raises(BadRequest, match="Topic_closed"):
        await client.send_message(forum.id, "x", message_thread_id=topic)


async def test_a_flood_is_refused_until_time_has_passed(telegram, client, group):
    with pytest.raises(RetryAfter):
        for _ in range(40):
            await client.send_message(group.id, "x")

    assert len(group.messages) >= 20
    telegram.sim.clock.advance(3)
    await client.send_message(group.id, "x")


async def test_a_failed_call_does_nothing_but_a_lost_response_does(telegram, client, group):
    telegram.sim.faults.fail_next("sendMessage", times=2)
    telegram.sim.faults.lose_next_response("sendMessage")

    for text in ("failed", "failed too", "lost"):
        with pytest.raises(NetworkError, match="Bad Gateway"):
            await client.send_message(group.id, text)
    await client.send_message(group.id, "fine")

    assert [message.text.plain for message in group.messages] == ["lost", "fine"]


@pytest.mark.parametrize("done", [False, True])
async def test_a_held_call_returns_when_it_is_released(telegram, client, group, done):
    hold = telegram.sim.faults.hold_next("sendMessage", done=done)
    sending = asyncio.create_task(client.send_message(group.id, "held"))

    await hold.reached.wait()
    assert bool(group.messages) is done
    hold.release()

    assert (await sending).text == "held"
