"""Polling loses no update, and says so when it cannot work."""

import asyncio
import contextlib

from telegram.error import Conflict

from tests.support.logs import log_everything
from tests.support.telegram import until_readyz
from tests.support.waiting import until


async def test_a_bad_token_stops_only_its_bot_and_keeps_its_cards(
    telegram, new_gateway, caplog, monkeypatch
):
    log_everything(caplog, monkeypatch)
    revoked = "7000000009:AA-revoked-0123456789abcdef"
    gateway = new_gateway(telegram)
    bots = gateway.config["bots"]
    bots.append({**bots[0], "name": "old", "token": revoked, "role": "mailer"})
    await gateway.start(ready=False)

    await until_readyz(gateway, 503, "@BotFather")
    row = await gateway.approval("Via the old bot?", chat=f"old:{telegram.team_chat}")
    await gateway.approval("Via the good bot?")

    async def attempted():
        delivery = (await gateway.read(row))["delivery"]
        return delivery if "token" in (delivery["lastError"] or "") else None

    assert (await until(attempted))["state"] == "queued"
    await telegram.card("Via the good bot?")
    assert revoked not in caplog.text
    assert telegram.token not in caplog.text


async def test_a_competing_poller_is_reported_and_outlasted(telegram, running, client):
    await until(lambda: telegram.account.updates.polled)
    competitor = asyncio.create_task(client.get_updates(timeout=30))

    await until_readyz(running, 503, "Another program is polling")

    with contextlib.suppress(Conflict):
        await competitor
    assert telegram.users["ada"] in await telegram.command("id", by="ada")
    await telegram.settled()
    assert (await running.http.get("/readyz")).is_success


async def test_another_services_webhook_is_reported_and_left_alone(telegram, new_gateway, client):
    theirs = f"{telegram.sim.url}/their-secret-path"
    await client.set_webhook(theirs)
    gateway = await new_gateway(telegram).start(ready=False)

    await until_readyz(gateway, 503, "has a webhook at 127.0.0.1, so")

    assert telegram.account.webhook.url == theirs


async def test_going_back_to_polling_removes_our_own_webhook(telegram, new_gateway, client):
    gateway = new_gateway(telegram)
    await client.set_webhook(f"{gateway.url}/telegram/tg")

    await gateway.start()

    assert telegram.account.webhook is None


async def test_presses_arrive_though_the_last_program_shut_them_out(telegram, new_gateway, client):
    await client.get_updates(allowed_updates=["message"])
    gateway = await new_gateway(telegram).start()
    row = await gateway.approval("Deploy v2?")

    await telegram.press(await telegram.card("Deploy v2?"), "Approve", by="ada")

    assert (await gateway.decided(row))["outcome"]["verdict"] == "approved"


async def test_updates_are_not_swallowed_when_their_ids_start_lower(telegram, running):
    updates = telegram.account.updates
    await telegram.command("id", by="ada")
    await telegram.settled()
    polls = len(telegram.sim.calls)
    updates.end_long_poll()  # the first of a quiet week's many
    await until(lambda: len(telegram.sim.calls) > polls)

    updates.renumber(5)

    assert telegram.users["bob"] in await telegram.command("id", by="bob")


async def test_an_unreadable_update_is_logged_and_blocks_no_other(telegram, running, caplog):
    unreadable = telegram.account.updates.push("callback_query", {"id": "1"}, order_key=0)

    assert telegram.users["ada"] in await telegram.command("id", by="ada")
    assert f"gave up on update {unreadable.id}" in caplog.text


async def test_a_backlog_is_confirmed_ten_at_a_time_so_a_crash_repeats_little(
    telegram, group, ada, new_gateway
):
    updates = telegram.account.updates
    updates.drop_pending()
    for _ in range(25):
        ada.say(group, "/not_a_command_of_ours")
    first = updates.pending[0].id

    await new_gateway(telegram).start()
    await telegram.settled()

    offsets = [int(call.params["offset"]) for call in telegram.sim.calls if "offset" in call.params]
    assert [offset - first for offset in offsets] == [10, 20, 25]
