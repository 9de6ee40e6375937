"""An owner's DM, and what the bot says back."""

from gateway.frontends.conversations.model import UserMessage
from gateway.frontends.conversations.service import MOST_WAITING
from tests.support.conversations import Talk, add_chief
from tests.support.secrets import SECRET
from tests.support.turns import asks
from tests.support.waiting import until

CASES = f"""
  ask) {asks("choice", "Which region?", ["eu", "us"])} ;;
  secret) {asks("secret", "The API key?")} ;;
  approve) post /v1/requests '{{"kind": "approval", "title": "Refund?"}}' >&2 ;;
  crash) echo "password in a trace" >&2; exit 3 ;;
  quiet) ;;
  hang) sleep 600 ;;
  long) echo '@here <!channel> @bob_b <b>x</b>'; seq 1 1500 ;;
  huge) seq 1 20000 ;;
"""


async def talking(new_gateway, chat):
    gateway = new_gateway(chat)
    gateway.config["server"]["drainSeconds"] = 0
    add_chief(gateway, CASES, capabilities=["*"])
    return await gateway.start(), Talk(gateway, chat)


async def test_an_owners_dms_are_one_conversation_until_they_start_a_new_one(chat, new_gateway):
    _, talk = await talking(new_gateway, chat)
    talk.dm("Hello", by="cleo")
    talk.dm("Hello", by="stranger")
    chat.people["ada"].edit(talk.dm("help me plan"), "help me cook")
    await talk.says("Answer 1.", chat.dm("ada"))
    await chat.reply(await talk.says("Answer 1."), "new ideas?", by="ada")
    await talk.says("Answer 2.")
    await chat.repeat_last_update()
    assert await talk.turns() == 2
    assert talk.history(2) == ["help me plan", "Answer 1."]

    assert "start a fresh conversation" in await chat.command("help", by="ada")
    talk.dm("ask")
    question = await chat.card("Which region?")
    assert "starts a new conversation" in await chat.command("new", by="ada")
    repeat_the_command = talk.repeater()
    await chat.closed(question)
    talk.dm("Again")
    await talk.says("Answer 4.")
    assert talk.history(4) == []

    await repeat_the_command()
    talk.dm("And again")
    await talk.says("Answer 5.")
    assert talk.history(5) == ["Again", "Answer 4."]


def test_only_message_ids_that_are_numbers_tell_a_repeated_new_from_a_fresh_one():
    def is_later(first, second):
        return UserMessage(by="ada", chat="bot:1", message_id=first).is_later_than(second)

    assert is_later("10", "9") and is_later("1700000000.000200", "1700000000.000100")
    assert not is_later("9", "10") and not is_later("m9", "m10")


async def test_a_dm_under_a_secrets_open_card_is_refused_and_never_stored(chat, new_gateway):
    gateway, talk = await talking(new_gateway, chat)
    talk.dm("secret")
    card = await chat.card("The API key?")
    (row,) = (await gateway.call("GET", "/v1/requests", by="ada")).json()["items"]
    await gateway.delivery(row, "delivered")

    typed = talk.dm(SECRET)

    await chat.told("ada", "your message was not stored")
    repeat_the_secret = talk.repeater()
    assert chat.platform == "slack" or typed not in typed.chat.messages
    await chat.press(card, "Cancel", by="ada")
    await talk.says("the work was not done")
    await repeat_the_secret()
    talk.dm("Never mind")
    await talk.says("Answer 2.")
    assert talk.stdin(2) == "Never mind\n"
    stored = b"".join(it.read_bytes() for it in (gateway.folder / "data").glob("sayso.db*"))
    assert b"Never mind" in stored and SECRET.encode() not in stored


async def test_a_question_shows_in_the_chat_and_a_new_message_voids_it(chat, new_gateway):
    _, talk = await talking(new_gateway, chat)

    async def asked():
        talk.dm("ask")
        return (await until(lambda: [it for it in talk.posted(chat.dm("ada")) if it.buttons]))[0]

    card = await asked()
    await chat.reply(card, "Neither", by="ada")
    await talk.says("Answer 2.", chat.dm("ada"))
    assert "Which region?" in talk.stdin(2) and "Neither" in talk.stdin(2)
    assert await talk.turns() == 2
    await chat.closed(card)

    card = await asked()
    talk.dm("Forget it")
    assert "A newer message took its place" in (await chat.closed(card)).text
    await talk.says("Answer 4.")

    await chat.press(await asked(), "Cancel", by="ada")
    await talk.says("the work was not done")
    assert await talk.turns() == 5


async def test_any_output_arrives_whole_as_text_and_a_failure_is_told(chat, new_gateway):
    _, talk = await talking(new_gateway, chat)
    chat.flood_limit_next_post(1)
    talk.dm("long")
    await talk.says("\n1500")
    parts = talk.posted()
    said = " ".join(part.text for part in parts).replace("\u2060", "").split()
    assert said == ["@here", "<!channel>", "@bob_b", "<b>x</b>", *map(str, range(1, 1501))]
    assert len(parts) > 1 and not any(part.pings for part in parts)

    talk.dm("huge")
    (file,) = await until(chat.files)
    assert file.split() == list(map(str, range(1, 20001)))

    talk.dm("quiet")
    await talk.says("nothing to say")
    talk.dm("crash")
    assert "password" not in (await talk.says("I could not finish that.")).text


async def test_a_guests_approval_goes_to_the_owners_and_their_backlog_is_bounded(
    telegram, new_gateway
):
    gateway, talk = await talking(new_gateway, telegram)
    row = await gateway.question("Anything else?", addressee="cleo", onReply="conversation")
    await gateway.delivery(row, "delivered")
    await gateway.cancel(row)
    card = await telegram.card("Anything else?")

    await telegram.reply(card, "approve", by="cleo")

    approval = await telegram.card("Refund?", telegram.hitl_chat)
    assert "Requested for cleo" in approval.text
    await talk.says("outside this chat", telegram.dm("cleo"))
    await telegram.press(approval, "Approve", by="bob")
    answer = await talk.says("Answer 2.", telegram.dm("cleo"))

    for _ in range(MOST_WAITING + 2):
        await telegram.reply(answer, "hang", by="cleo")
    await talk.says("waiting for me already")
    assert await talk.turns() == 2 + 1 + MOST_WAITING


async def test_a_huge_reply_comes_as_messages_where_files_are_refused(slack, new_gateway):
    _, talk = await talking(new_gateway, slack)
    slack.refuse_files(slack.dm("ada"))

    talk.dm("huge")

    await talk.says("\n20000")
    said = "".join(part.quoted for part in talk.posted())
    assert said.split() == list(map(str, range(1, 20001)))
