"""An update is acknowledged once it is stored, and a bad one holds up no other."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.waiting import until

# SQLite reports an overflow as it does a full disk, and an abort as it does a broken constraint.
OUTAGE = "SELECT abs(-9223372036854775808)"
BUG = "SELECT raise(ABORT, 'a bug')"


@pytest.fixture(params=["polling", "webhook"])
async def telegram(request, new_chat):
    return await new_chat("telegram", request.param)


def run_sql(gateway, statement):
    (path,) = (gateway.folder / "data").glob("*.db")
    with closing(sqlite3.connect(path, timeout=30)) as database:
        database.execute(statement)


def fail_updates(gateway, failure, when="TRUE"):
    trigger = f"CREATE TRIGGER fault BEFORE INSERT ON seen_updates WHEN {when}"
    run_sql(gateway, f"{trigger} BEGIN {failure}; END")


async def test_a_press_waits_at_telegram_while_the_store_is_down(telegram, running, ada):
    row = await running.approval("Deploy v2?")
    card = await telegram.card("Deploy v2?")
    fail_updates(running, OUTAGE)

    query = ada.press(telegram.original(card), card.button("Approve"))
    await until(lambda: query.update.deliveries > 3, "the press to be delivered again and again")
    assert query.answer is None
    run_sql(running, "DROP TRIGGER fault")

    assert (await running.decided(row))["outcome"]["verdict"] == "approved"
    await telegram.settled()


async def test_a_press_that_always_fails_is_owned_up_to_and_skipped(telegram, running, caplog):
    doomed, other = await running.approval("Doomed?"), await running.approval("Other?")
    fail_updates(running, BUG, when=f"NEW.request_id = '{doomed['hitlId']}'")

    await telegram.press(await telegram.card("Doomed?"), "Approve", by="ada")
    await telegram.press(await telegram.card("Other?"), "Approve", by="ada")

    assert "failed to record" in telegram.notices("ada")[0]
    assert "gave up on update" in caplog.text
    assert (await running.read(doomed))["requestStatus"] == "pending"
    assert (await running.read(other))["outcome"]["verdict"] == "approved"
