"""The gateway on PostgreSQL, which can go away by itself."""

import asyncio
from argparse import Namespace

import psycopg
import pytest

from gateway.app.commands.greeting import greet
from gateway.model.errors import StartupError, UnavailableError
from tests.support.faults import card_of
from tests.support.gateway import free_port
from tests.support.hooks import add_hook, written
from tests.support.outcomes import gist
from tests.support.waiting import until


async def test_the_main_job_runs_across_a_restart(telegram, slack, postgres, new_gateway):
    gateway = new_gateway(telegram, slack, database=postgres.new_database(migrated=False))
    add_hook(gateway, "record", "{{title}} was {{decision}}", sh="cat >> fired")
    await gateway.start()
    approval, question = await gateway.approval(), await gateway.question()
    cards = {chat: await card_of(gateway, chat, approval) for chat in (telegram, slack)}
    question_card = await card_of(gateway, slack, question)

    await gateway.stop()
    await slack.reply(question_card, "eu-west", by="bob")
    await gateway.start()

    assert (await gateway.decided(question))["outcome"]["quote"] == "eu-west"
    await telegram.press(cards[telegram], "Approve", by="dan")
    await telegram.press(cards[telegram], "Approve", by="ada")
    for chat, card in cards.items():
        assert "Approved by ada" in (await chat.closed(card)).text
    assert "Deploy v2? was approved" in await written(gateway, "fired", 2)


async def test_an_outage_is_a_503_and_then_all_works_again(telegram, postgres, new_gateway):
    gateway = await new_gateway(telegram, database=postgres.new_database()).start()
    row = await gateway.approval()
    card = await card_of(gateway, telegram, row)

    await asyncio.to_thread(postgres.stop)
    try:
        press = asyncio.create_task(telegram.press(card, "Approve", by="bob"))
        assert gist(await gateway.approve(row)) == "503 unavailable"
        assert gist(await gateway.call("GET", f"/v1/requests/{row['hitlId']}")) == "503 unavailable"
        assert (await gateway.http.get("/readyz")).status_code == 503
        assert (await gateway.http.get("/healthz")).status_code == 200
    finally:
        await asyncio.to_thread(postgres.start)

    await press
    assert "Approved by bob" in (await telegram.closed(card)).text
    assert (await gateway.http.get("/readyz")).status_code == 200
    expiring = await gateway.approval(expiresInMs=1)
    assert (await gateway.decided(expiring))["requestStatus"] == "expired"


async def test_an_outage_just_after_start_up_only_delays_the_greeting(
    postgres, new_gateway, caplog, capsys
):
    gateway = await new_gateway(database=postgres.new_database()).start()

    await asyncio.to_thread(postgres.stop)
    try:
        greeting = asyncio.create_task(greet(Namespace(json=True, login=True), gateway.ctx))
        await until(lambda: greeting.done() or "waiting to be recorded" in caplog.text)
    finally:
        await asyncio.to_thread(postgres.start)

    await greeting
    assert "loginUrl" in capsys.readouterr().out


async def test_after_an_outage_no_reply_is_missed(slack, postgres, new_gateway, caplog):
    gateway = await new_gateway(slack, database=postgres.new_database()).start()
    row = await gateway.question()
    card = await card_of(gateway, slack, row)

    await asyncio.to_thread(postgres.stop)
    try:
        await slack.reply(card, "eu-west", by="bob")
        await until(lambda: "look for missed replies again" in caplog.text)
    finally:
        await asyncio.to_thread(postgres.start)

    assert (await gateway.decided(row))["outcome"]["quote"] == "eu-west"


CUT_EVERY_CONNECTION = """
SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
WHERE datname = current_database() AND pid <> pg_backend_pid()
"""
CUT_AT_COMMIT = """
CREATE SEQUENCE commits;
CREATE FUNCTION cut() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN PERFORM nextval(''commits''), pg_terminate_backend(pg_backend_pid()); END';
CREATE CONSTRAINT TRIGGER cut AFTER INSERT ON steps INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION cut();
"""


async def test_work_is_rerun_on_a_dead_connection_unless_it_may_have_committed(
    postgres, new_gateway
):
    url = postgres.new_database()
    gateway = await new_gateway(database=url).start()
    awkward = "o'brien\\'); COMMIT; -- 100% %(at)s"
    row = await gateway.approval()

    with psycopg.connect(url, autocommit=True) as db:
        db.execute(CUT_EVERY_CONNECTION)
        assert (await gateway.read(row))["requestStatus"] == "pending"
        db.execute(CUT_EVERY_CONNECTION)
        await gateway.approve(row)
        await gateway.claim(row)
        await gateway.report(row, ok=True, summary=awkward)
        assert (await gateway.read(row))["timeline"][-1]["detail"]["summary"] == awkward

        db.execute(CUT_AT_COMMIT)
        asked = await gateway.call("POST", "/v1/requests", {"kind": "approval", "title": "Again?"})
        assert gist(asked) == "503 unavailable"
        assert db.execute("SELECT last_value FROM commits").fetchone() == (1,)


async def test_an_unreachable_server_is_named_without_its_password(new_gateway):
    where = f"127.0.0.1:{free_port()}"
    gateway = new_gateway(database=f"postgresql://sayso:Zq81xv@{where}/sayso")

    with pytest.raises(StartupError, match=where) as refusal:
        await gateway.start()

    assert "Zq81xv" not in str(refusal.value)


async def test_an_internal_error_such_as_a_failed_write_to_disk_is_an_outage(postgres, new_gateway):
    gateway = await new_gateway(database=postgres.new_database()).start()
    fail = "DO $$ BEGIN RAISE 'could not extend file' USING ERRCODE = 'XX000'; END $$"

    with pytest.raises(UnavailableError, match="could not extend file"):
        await gateway.ctx.write(lambda txn: txn.db.exec_driver_sql(fail))
