"""The simulator hands out updates as Telegram does."""

import asyncio

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as LoopbackServer
from telegram.error import BadRequest, Conflict, NetworkError

from tests.support.waiting import until


@pytest.fixture
def dm(telegram, ada):
    return ada.dm(telegram.account)


@pytest.fixture
async def card(client, group):
    return group.message((await client.send_message(group.id, "card")).id)


def texts(updates):
    return [update.message.text for update in updates]


async def test_an_update_comes_again_until_a_higher_offset_confirms_it(client, ada, dm):
    ada.say(dm, "one")
    ada.say(dm, "two")

    first, _ = await client.get_updates()

    assert texts(await client.get_updates()) == ["one", "two"]
    assert texts(await client.get_updates(first.update_id + 1)) == ["two"]
    assert texts(await client.get_updates()) == ["two"]


async def test_a_second_poller_ends_the_older_poll(telegram, client):
    older = asyncio.create_task(client.get_updates(timeout=30))
    await until(lambda: telegram.account.updates.polled)

    await client.get_updates()

    with pytest.raises(Conflict, match="terminated by other getUpdates request"):
        await older


async def test_an_outage_reaches_a_poll_that_is_already_waiting(telegram, client, ada, dm):
    waiting = asyncio.create_task(client.get_updates(timeout=30))
    await until(lambda: telegram.account.updates.polled)

    telegram.outage(True)
    ada.say(dm, "kept")

    with pytest.raises(NetworkError):
        await waiting
    telegram.outage(False)
    assert texts(await client.get_updates()) == ["kept"]


async def test_the_choice_of_updates_outlasts_the_call_that_made_it(client, ada, card):
    await client.get_updates(allowed_updates=["message"])
    await client.get_updates()

    ada.press(card, "go")

    assert await client.get_updates() == ()


async def test_a_press_expires_long_before_a_message(telegram, client, ada, card):
    ada.press(card, "go")
    ada.reply(card, "still here")

    telegram.sim.clock.advance(151)

    assert texts(await client.get_updates()) == ["still here"]


async def test_a_press_takes_one_short_and_prompt_answer(telegram, client, ada, card):
    ada.press(card, "one")
    ada.press(card, "two")
    prompt, late = (update.callback_query for update in await client.get_updates())

    with pytest.raises(BadRequest, match="Message_too_long"):
        await prompt.answer("x" * 201)
    await prompt.answer("x" * 200)
    with pytest.raises(BadRequest, match="Query is too old"):
        await prompt.answer()
    telegram.sim.clock.advance(16)
    with pytest.raises(BadRequest, match="Query is too old"):
        await late.answer()


async def test_in_a_group_a_bot_hears_only_what_is_meant_for_it(telegram, client, ada, card):
    group = card.chat
    ada.say(group, "chatter")
    ada.say(group, "/id@other_bot")
    ada.say(group, "/id@sayso_bot")
    ada.reply(card, "a reply")

    assert texts(await client.get_updates()) == ["/id@sayso_bot", "a reply"]

    ada.set_status(telegram.account, group, "administrator")
    ada.say(group, "chatter")

    *_, promotion, received = await client.get_updates()
    assert promotion.my_chat_member.new_chat_member.status == "administrator"
    assert received.message.text == "chatter"


async def test_a_webhook_is_called_with_its_secret_until_it_succeeds(telegram, client, ada, dm):
    calls = []

    async def receive(request):
        secret = request.headers["X-Telegram-Bot-Api-Secret-Token"]
        calls.append((secret, (await request.json())["message"]["text"]))
        return web.Response(status=200 if len(calls) == 3 else 500)

    app = web.Application()
    app.router.add_post("/hook", receive)
    async with LoopbackServer(app) as server:
        await client.set_webhook(str(server.make_url("/hook")), secret_token="s3cret")
        ada.say(dm, "hello")
        await telegram.settled()

    assert calls == [("s3cret", "hello")] * 3
    assert "500" in (await client.get_webhook_info()).last_error_message
    with pytest.raises(Conflict, match="while webhook is active"):
        await client.get_updates()


async def test_a_webhook_needs_plain_http_on_loopback_and_a_plain_secret(telegram, client):
    with pytest.raises(BadRequest, match="Bad webhook"):
        await client.set_webhook(telegram.sim.url.replace("http:", "https:"))
    with pytest.raises(BadRequest, match="unallowed characters"):
        await client.set_webhook(telegram.sim.url, secret_token="not plain!")
