"""Each check of a bot, against a bot that is broken in that way."""

import asyncio

import httpx
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from adapters.simulators.slack.workspace import BOT_USER
from tests.support.doctor import doctor
from tests.support.gateway import free_port
from tests.support.telegram import until_readyz
from tests.support.waiting import until


@pytest.fixture
async def other_program(telegram):
    async with httpx.AsyncClient(
        base_url=f"{telegram.sim.url}/bot{telegram.token}", trust_env=False, verify=False
    ) as http:
        yield http


@pytest.fixture
async def start_rival(other_program):
    polling = []

    async def poll():
        while True:
            await other_program.post("/getUpdates", json={"timeout": 3})
            await asyncio.sleep(0.02)

    yield lambda: polling.append(asyncio.create_task(poll()))
    for task in polling:
        task.cancel()
    await asyncio.gather(*polling, return_exceptions=True)


def polls(telegram):
    return [call for call in telegram.sim.calls if call.method == "getUpdates"]


async def test_our_own_gateway_is_no_competitor_and_is_not_disturbed(
    telegram, slack, new_gateway, database
):
    gateway = await new_gateway(telegram, slack, database=database).start()
    await until(lambda: telegram.account.updates.polled)

    found = await doctor(gateway, listen=1)

    assert (found.code, found.said("warning")) == (0, [])
    assert found.said("ok", "poller")[0] == "tg: The gateway reports: Polling as @sayso_bot."
    assert found.said("ok", "system_messages") == [
        f"Cards that have no chat go to tg:{telegram.hitl_chat} and sl:C0HITL."
    ]
    assert telegram.messages() == slack.messages() == []

    gateway.config["server"]["port"] = free_port()  # as if it ran on another machine
    found = await doctor(gateway, listen=1)

    assert "does not answer" in found.said("warning", "gateway")[0]
    assert all(poll.error is None and "allowed_updates" in poll.params for poll in polls(telegram))


async def test_listening_for_a_competitor_takes_no_update(telegram, new_gateway):
    ada, updates = telegram.people["ada"], telegram.account.updates
    updates.allowed = ["message"]
    ada.say(ada.dm(telegram.account), "one")
    ada.say(ada.dm(telegram.account), "two")

    found = await doctor(new_gateway(telegram), listen=1)

    assert found.said("ok", "poller") == ["tg: No other program polled in 1 s."]
    assert (len(updates.pending), updates.allowed) == (2, ["message"])


async def test_a_competing_poller_is_found_with_the_gateway_down_or_up(
    telegram, new_gateway, start_rival
):
    gateway = new_gateway(telegram)
    start_rival()
    assert "Stop that program" in (await doctor(gateway, listen=20)).failure("poller")

    await gateway.start(ready=False)
    await until_readyz(gateway, 503, "Another program")
    assert "Stop that program" in (await doctor(gateway)).failure("poller")


async def test_a_competitor_that_polls_in_bursts_is_found_by_the_update_it_takes(
    telegram, new_gateway, other_program
):
    ada = telegram.people["ada"]
    ada.say(ada.dm(telegram.account), "hello")
    update = telegram.account.updates.last
    examining = asyncio.create_task(doctor(new_gateway(telegram), listen=3))
    await until(lambda: update.deliveries)

    await other_program.post("/getUpdates", json={"offset": update.id + 1})

    assert "Stop that program" in (await examining).failure("poller")


async def test_a_webhook_that_is_anothers_or_fails_is_named(telegram, new_gateway, other_program):
    gateway, ada = new_gateway(telegram), telegram.people["ada"]
    await other_program.post("/setWebhook", json={"url": f"http://127.0.0.1:{free_port()}/hush"})
    said = (await doctor(gateway)).failure("poller")
    assert "deleteWebhook" in said and "hush" not in said

    gateway.config["bots"][0]["mode"] = "webhook"
    await other_program.post("/setWebhook", json={"url": f"{gateway.url}/telegram/tg"})
    ada.say(ada.dm(telegram.account), "hello")
    await until(lambda: telegram.account.webhook.last_error)
    assert "server.publicUrl" in (await doctor(gateway)).failure("poller")


@pytest.mark.parametrize(
    ("platform", "key", "wrong", "fix"),
    [
        ("telegram", "token", "123456:AAwrongwrongwrong", "Copy it again from @BotFather"),
        ("slack", "token", "xoxb-wrong-0123456789", "Bot User OAuth Token"),
        ("slack", "appToken", "xapp-wrong-0123456789", "Set appToken"),
    ],
)
async def test_a_wrong_token_is_named(new_chat, new_gateway, platform, key, wrong, fix):
    gateway = new_gateway(await new_chat(platform))
    gateway.config["bots"][0][key] = wrong

    found = await doctor(gateway)

    assert fix in found.failure("tokens")
    assert "only in the web inbox" in found.failure("system_messages")


async def test_a_platform_that_is_away_is_named(chat, new_gateway):
    chat.outage(True)

    assert "Check the network" in (await doctor(new_gateway(chat))).failure("tokens")


async def test_an_api_url_where_something_else_answers_is_named(chat, new_gateway):
    async def nonsense(request):
        return web.json_response({"ok": True})

    gateway = new_gateway(chat)
    async with RawTestServer(nonsense) as server:
        gateway.config["bots"][0]["apiUrl"] = str(server.make_url("/"))
        found = await doctor(gateway)

    assert found.failure("tokens")
    assert found.said("ok", "commands")


async def test_a_missing_scope_fails_unless_it_is_optional(slack, new_gateway):
    slack.sim.workspace.scopes -= {"groups:history", "files:write"}

    found = await doctor(new_gateway(slack))

    assert "lacks groups:history" in found.failure("scopes")
    assert "sayso slack-manifest" in found.failure("scopes")
    assert "lacks files:write" in found.said("warning", "scopes")[0]


async def test_each_telegram_chat_is_checked(telegram, new_gateway):
    gateway = new_gateway(telegram)
    muted, basic = telegram.add_group("News"), telegram.add_group("Old", basic=True)
    muted.admins_only = True
    moved = telegram.people["ada"].upgrade(basic)
    telegram.remove_bot(telegram.hitl_chat)
    del telegram.account.dms[int(telegram.dm("dan"))]
    gateway.config["chats"] = {"news": f"tg:{muted.id}", "old": f"tg:{basic.id}"}
    gateway.config["routes"] = {"ops": [{"to": ["owners"], "chat": f"tg:{telegram.team_chat}:7"}]}
    gateway.write("tell.hook.md", "---\nevent: hitl:responded\nnotify: tg:-100999\n---\nDone\n")

    found = await doctor(gateway)

    hitl, news, hook = found.said("failure", "chats")
    assert "(hitlChat)" in hitl and "Add the bot to the chat again" in hitl
    assert "(news)" in news and "Allow the bot to send" in news
    assert "(hook tell)" in hook and "Check the id" in hook
    old, topic, dan = found.said("warning", "chats")
    assert f"moved to {moved.id}" in old
    assert "(route ops): This chat has no topics" in topic
    assert "(dan's DM)" in dan and "press Start" in dan
    assert f"tg:{telegram.hitl_chat}" in found.failure("system_messages")


async def test_an_owner_who_blocked_the_bot_is_found_with_no_message_sent(telegram, new_gateway):
    gateway = new_gateway(telegram)
    del gateway.config["bots"][0]["hitlChat"]
    telegram.remove_bot(telegram.dm("ada"))

    assert "must unblock the bot" in (await doctor(gateway)).failure("chats")
    assert telegram.sim.sent_by(telegram.account) == []


async def test_a_slack_channel_that_the_bot_may_only_read_is_found(slack, new_gateway):
    slack.sim.workspace.channels[slack.hitl_chat].read_only = True

    assert "may not post in #hitl" in (await doctor(new_gateway(slack))).failure("chats")


async def test_each_slack_chat_is_checked_and_none_is_joined_or_opened(slack, new_gateway):
    gateway, workspace = new_gateway(slack), slack.sim.workspace
    slack.remove_bot(slack.hitl_chat)
    workspace.add_channel("C0OLD", "old").archived = True
    public, dans_dm = slack.chat_without_bot(), slack.dm("dan")
    del workspace.channels[dans_dm], workspace.users[slack.users["cleo"]]
    thread, dm = f"sl:{slack.team_chat}:1.000100", f"sl:{slack.dm('ada')}"
    gateway.config["chats"] = {"old": "sl:C0OLD", "club": f"sl:{public}", "t": thread, "dm": dm}

    found = await doctor(gateway)

    hitl, old = found.said("failure", "chats")
    assert "invite the bot" in hitl and "Unarchive" in old
    thread, cleo = found.said("warning", "chats")
    assert "no such thread" in thread and "Check the person's member id" in cleo
    assert BOT_USER not in workspace.channels[public].members
    assert dans_dm not in workspace.channels

    workspace.scopes.remove("channels:join")
    assert "not in #book-club. Invite" in (await doctor(gateway)).said("failure", "chats")[-1]


async def test_system_messages_need_a_chiefs_bot_with_somewhere_to_post(telegram, new_gateway):
    gateway = new_gateway(telegram)
    bot = gateway.config["bots"][0]
    del bot["hitlChat"]
    assert f"tg:{telegram.dm('ada')}" in (await doctor(gateway)).said("ok", "system_messages")[0]

    del gateway.config["people"][0]["telegram"]
    assert "Pair the owner" in (await doctor(gateway)).failure("system_messages")

    bot["role"] = "default"
    assert "Give one `role: chief`" in (await doctor(gateway)).failure("system_messages")

    bot["token"] = ""
    found = await doctor(gateway)
    assert (found.code, "no bot is on" in found.said("warning", "system_messages")[0]) == (0, True)


async def test_a_gateway_that_started_before_its_bot_was_added_is_named(telegram, gateway):
    gateway.config["bots"] = [telegram.bot_config(gateway.url)]

    assert "Restart it" in (await doctor(gateway)).failure("gateway")
