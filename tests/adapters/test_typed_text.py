"""An answer is what the person meant to say, whatever the platform made of it on the way."""

import pytest

from tests.support.slack import ask, quote_of

HANDLES = {"telegram": "@sayso_bot", "slack": "@sayso"}


@pytest.fixture
async def gateway(chat, new_gateway):
    return await new_gateway(chat).start()


async def test_addressing_the_bot_is_no_part_of_an_answer(chat, gateway):
    bot = HANDLES[chat.platform]
    meant = {
        f"{bot} release-7": "release-7",
        f"{bot}: release-7": "release-7",
        f"release-7 {bot}": "release-7",
        f"{bot} -1": "-1",
        f"let {bot} choose": f"let {bot} choose",
    }
    if chat.platform == "slack":  # in Telegram this mentions someone else, and so is a comment
        meant[f"{bot}_two knows"] = f"{bot}_two knows"
    for number, (typed, answer) in enumerate(meant.items()):
        row, card = await ask(gateway, chat, f"Which branch for {number}?")

        await chat.reply(card, typed, by="ada")

        assert await quote_of(gateway, row) == answer


async def test_a_slack_reply_that_is_fetched_later_is_read_the_same_way(slack, new_gateway):
    gateway = await new_gateway(slack).start()
    row, card = await ask(gateway, slack)
    await gateway.stop()
    await slack.reply(card, "@sayso release-7", by="ada")
    await slack.settled()

    await gateway.start()

    assert await quote_of(gateway, row) == "release-7"


async def test_a_slack_command_may_begin_with_the_bots_name(slack, new_gateway):
    await new_gateway(slack).start()

    assert slack.users["cleo"] in await slack.command("@sayso id", by="cleo")


@pytest.mark.parametrize(
    ("typed", "links", "answer"),
    [
        (
            "use this one",
            {"this one": "https://docs.test/d/42"},
            "use this one (https://docs.test/d/42)",
        ),
        (
            "😀 left or right 😀",
            {"left": "https://a.test/", "right": "https://b.test/"},
            "😀 left (https://a.test/) or right (https://b.test/) 😀",
        ),
        # A change of style inside a link makes two entities of it.
        (
            "this one",
            {"this ": "https://a.test/", "one": "https://a.test/"},
            "this one (https://a.test/)",
        ),
        ("see docs.test", {"docs.test": "http://docs.test/"}, "see docs.test"),
    ],
)
async def test_a_link_behind_words_keeps_its_url(telegram, new_gateway, typed, links, answer):
    gateway = await new_gateway(telegram).start()
    row, card = await ask(gateway, telegram)

    telegram.people["ada"].reply(telegram.original(card), typed, links=links)

    assert await quote_of(gateway, row) == answer
