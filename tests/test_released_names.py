"""Calls that an earlier release took, and that the gateway itself no longer makes."""

import asyncio
import logging
import os
import tempfile
from dataclasses import replace

from adapters.slack.incoming import read_direct_command
from adapters.slack.surface import SlackSurface
from adapters.telegram.redaction import Redactor
from adapters.telegram.surface import TelegramSurface
from gateway.kinds import widget_inputs
from gateway.model.brain import Role
from gateway.model.payload import Payload
from gateway.model.responses import Response
from gateway.model.settings import Bot, Config, Server
from gateway.store.postgres import PostgresStore
from hooks.hook import can_start
from hooks.process import Exit, run_process
from tests.support.waiting import until


async def connects(surface):
    running = asyncio.create_task(surface.run())
    await until(lambda: surface.health().ready or running.done())
    is_ready = surface.health().ready
    running.cancel()
    await asyncio.wait([running])
    return is_ready


async def test_a_telegram_bot_runs_outside_a_gateway(new_chat):
    telegram = await new_chat("telegram")
    bot = Bot("tg", "telegram", telegram.token, "polling", telegram.sim.url)

    assert await connects(TelegramSurface(bot, Server(), None))


async def test_a_slack_bot_runs_outside_a_gateway(new_chat):
    slack = await new_chat("slack")
    bot = Bot("sl", "slack", slack.token, "http", slack.sim.api_url)

    assert await connects(SlackSurface(bot, None))


async def test_a_postgres_store_opens_for_serving_and_counts_pending_requests(postgres):
    store = PostgresStore(postgres.new_database(), serving=True)
    try:
        await store.write(lambda tx: tx.requests.count_pending("ci", +3))
        assert await store.write(lambda tx: tx.requests.count_pending("ci", -1)) == 2
    finally:
        store.close()


async def test_a_process_is_run_in_one_call(tmp_path):
    command = ["sh", "-c", "echo out; echo err >&2; exit 3"]

    with tempfile.TemporaryFile() as nothing:
        ended = await run_process(command, nothing, tmp_path, os.environ, 60)

    assert ended == Exit(3, "out\nerr\n")


def test_a_role_can_start_with_the_default_command(tmp_path):
    config = Config(tmp_path, tmp_path)

    assert not can_start(Role("chief"), config)
    assert can_start(Role("chief"), replace(config, default_run=("true",)))


def test_telegrams_redactor_filters_the_libraries_logs(caplog, monkeypatch):
    for name in ("httpx", "telegram.Bot", "telegram.request.BaseRequest"):
        monkeypatch.setattr(logging.getLogger(name), "filters", [])
    Redactor().hide("correct-horse-battery")

    logging.getLogger("httpx").warning("GET /%s/getMe", "correct-horse-battery")

    assert caplog.messages == ["GET /[redacted]/getMe"]


def test_a_slack_message_is_read_as_a_command():
    event = {"channel_type": "im", "channel": "D1", "user": "U1", "ts": "1.0", "text": "clarify on"}

    command = read_direct_command("sl", event)

    assert (command.name, command.argument) == ("clarify", "on")


def test_an_input_with_a_widget_is_read_by_functions():
    action = {"id": "pick", "label": "Pick", "widget": {"file": "pick.html"}}
    schema = {"type": "object"}
    payload = Payload.model_validate({"title": "?", "responseSchema": schema, "actions": [action]})

    answer = Response.model_validate({"actionId": "pick", "data": {}})

    assert widget_inputs.read(payload, answer).label == "Pick"
    assert widget_inputs.choose(payload, "a0") is not None
    assert widget_inputs.choose(payload, "a1") is None
