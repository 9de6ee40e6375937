"""`sayso run` from the card to the result, and the manual's pages on it and on reminders."""

import asyncio
import shlex
from datetime import datetime, timedelta

from ruamel.yaml import YAML

from gateway.app.loaded_config import LoadedConfig
from gateway.app.wiring import assembled
from gateway.features.reminders.logic import after_posting, when_due
from gateway.model.chats import Chat
from gateway.model.requests import Reminder
from tests.support.gateway import token_of
from tests.support.hooks import written
from tests.support.manual import example
from tests.support.processes import lines_of
from tests.support.waiting import until

APPROVALS = "how-to/approvals.md"
REMINDERS = "how-to/routes.md#Reminders and quiet hours"


def configure_from(gateway, page, **variables):
    (gateway.folder / ".env").write_text("".join(f"{k}={v}\n" for k, v in variables.items()))
    gateway.config |= YAML(typ="safe").load(example(page, "yaml"))


async def the_request(gateway):
    async def rows():
        return (await gateway.call("GET", "/v1/requests", by="ada")).json()["items"]

    (row,) = await until(rows, "a request")
    return row


async def test_two_owners_approve_and_the_command_runs_once(telegram, slack, new_gateway, tmp_path):
    deploy, ran = tmp_path / "deploy.sh", tmp_path / "ran"
    deploy.write_text(f"#!/bin/sh\necho once >> {ran}\nread -r _\n")
    deploy.chmod(0o755)
    gateway = await new_gateway(telegram, slack).spawn()
    run = await gateway.begin_cli("run", "--approvals-needed", "2", "--", str(deploy))
    cards = {chat: await chat.card("deploy.sh") for chat in (telegram, slack)}
    for chat, card in cards.items():
        await chat.press(card, "Approve", by="ada")
    row = await the_request(gateway)
    assert (row["approvals"], ran.exists()) == ({"needed": 2, "by": ["ada"]}, False)
    await gateway.kill()
    await gateway.start()

    await slack.press(cards[slack], "Approve", by="bob")

    await until(ran.exists, "the command to start")
    await gateway.stop()
    finishing = asyncio.create_task(run.communicate(b"go on\n"))
    await gateway.start()
    await finishing
    assert (run.returncode, lines_of(ran)) == (0, ["once"])
    for chat, card in cards.items():
        assert "Exit code 0" in (await chat.shows(card, "It ran")).quoted


async def test_the_page_on_approvals_does_what_it_says(new_gateway):
    gateway = new_gateway()
    keys = {f"{name.upper()}_KEY": token_of(name) for name in ("ci", "ada", "bob")}
    configure_from(gateway, APPROVALS, **keys)
    gateway.write("failures.hook.md", example(APPROVALS, "markdown"))
    await gateway.start()

    run = await gateway.begin_cli(*shlex.split(example(APPROVALS, "sh"))[1:])
    row = await the_request(gateway)
    first = await gateway.cli("answer", row["hitlId"], "approve", by="ada")
    await gateway.approve(row, by="bob")

    assert (first.code, first.out) == (0, "recorded; still pending, with 1 of 2 approvals (ada)\n")
    assert (await run.communicate())[0] == b"deploying v2\n"
    failing = await gateway.approval("Migrate")
    await gateway.approve(failing, by="ada")
    await gateway.approve(failing, by="bob")
    await gateway.claim(failing)
    await gateway.report(failing, ok=False, summary="No disk.")
    assert await written(gateway, "brain/failures.log") == ["Migrate failed: No disk."]


async def test_the_page_on_reminders_does_what_it_says(telegram, new_gateway):
    gateway = new_gateway(telegram)
    configure_from(gateway, REMINDERS, TELEGRAM_BOT_TOKEN=telegram.token)
    gateway.config["bots"][0]["apiUrl"] = telegram.sim.url
    gateway.config["keys"] = [key for key in gateway.config["keys"] if key["name"] in ("ci", "ada")]
    for person in gateway.config["people"]:
        person["telegram"] = telegram.users[person["name"]]
    await gateway.start()

    asked = await gateway.cli(*shlex.split(example(REMINDERS, "sh"))[1:], "--detach")

    await telegram.card("Which region?", telegram.dm("cleo"))
    async with assembled(LoadedConfig.load(gateway.config_path)) as components:
        request = await components.ctx.read(lambda tables: tables.requests.get(asked.out.strip()))

    def due_at(new_york, sent):
        now = datetime.fromisoformat(f"2026-01-{new_york}-05:00")
        dm, reminder = Chat("tg", telegram.users["cleo"]), Reminder(sent=sent, next_at=now)
        after = when_due(request, dm, reminder, components.ctx.config, now)
        if after.sent > sent:
            after = after_posting(request.rules.cadence, after.sent, now)
        return after.sent, after.next_at and after.next_at - now

    assert due_at("10T21:50", sent=0) == (1, timedelta(minutes=20))
    assert due_at("10T22:10", sent=1) == (1, timedelta(hours=8, minutes=50))
    assert due_at("11T07:00", sent=1) == (2, timedelta(minutes=20))
    assert due_at("11T08:00", sent=4) == (5, None)
