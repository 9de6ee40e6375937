"""A restore turns time back, so nothing that was a yes in the backup is one after it."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from gateway.core.outbox.retries import replay_job
from gateway.model.errors import StartupError
from tests.support.grants import allowed, give, listed, ok, subject_of, with_policy
from tests.support.hooks import add_hook, written
from tests.support.inbox import login_link
from tests.support.turns import add_role, begin, ended, following, question_of
from tests.support.waiting import until


async def by_the_command(gateway, copy):
    assert (await gateway.cli("backup", str(copy))).code == 0
    with closing(sqlite3.connect(copy)) as db:  # as a tool that browses it may
        db.execute("PRAGMA journal_mode = WAL")


async def by_an_earlier_version(gateway, copy):
    with closing(sqlite3.connect(gateway.folder / "data" / "sayso.db")) as db:
        db.execute("VACUUM INTO ?", [str(copy)])


async def put_back(gateway, copy):
    await gateway.stop()
    for file in (gateway.folder / "data").glob("sayso.db*"):
        file.unlink()
    shutil.copy(copy, gateway.folder / "data" / "sayso.db")


def steps(row):
    return [step["type"] for step in row["timeline"]]


@pytest.mark.parametrize("back_up", [by_the_command, by_an_earlier_version])
async def test_the_first_start_from_a_backup_ends_what_may_have_ended_since(
    new_gateway, visit, caplog, back_up
):
    gateway = await with_policy(new_gateway()).start()
    copy, key = gateway.folder / "copy.db", gateway.folder / "data" / "encryption.key"
    agent = await gateway.register("mailer", role="mailer")
    await ok(give(gateway, subject_of(agent), "crm:write"), 201)
    unclaimed, claimed = await gateway.approved(), await gateway.approved()
    await gateway.claim(claimed)
    half = await gateway.approval(approvalsNeeded=2)
    await gateway.approve(half)
    ada, link = await visit(gateway), await login_link(gateway)
    assert await allowed(gateway, "crm:write", agent)
    await back_up(gateway, copy)
    assert (await gateway.claim(unclaimed)).status_code == 200

    await put_back(gateway, copy)
    key.rename(key.with_suffix(".away"))
    with pytest.raises(StartupError):  # a start that is refused does not use up the mark
        await gateway.start()
    key.with_suffix(".away").rename(key)
    await gateway.start()

    refusal = (await gateway.claim(unclaimed)).json()["error"]
    assert (refusal["detail"]["state"], "backup" in refusal["message"]) == ("voided", True)
    assert (await gateway.read(claimed))["claim"]["state"] == "claimed"
    assert [grant["status"] for grant in await listed(gateway, status="all")] == ["ended"]
    assert (await gateway.call("GET", "/v1/requests", by=agent)).status_code == 401
    assert "Deploy v2?" not in (await ada.get()).text
    assert "has been used, or has expired" in (await ada.get(link)).text
    reopened = await gateway.read(half)
    assert (reopened["approvals"]["by"], reopened["bulkable"]) == ([], False)
    assert steps(reopened)[-1] == "restored"
    assert "restored from a backup" in (await (await visit(gateway)).open(half)).text
    assert "restored from a backup" in (await gateway.cli("show", half["hitlId"])).out
    assert "Approvals voided: 1. Grants ended: 1." in caplog.text

    later = await gateway.approved()
    await gateway.stop()
    await gateway.start()
    assert (await gateway.claim(later)).status_code == 200


async def test_cards_go_back_to_what_is_stored(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    copy = gateway.folder / "copy.db"
    used, reopened = await gateway.approval("Used?"), await gateway.approval("Reopened?")
    cards = [await telegram.card(title) for title in ("Used?", "Reopened?")]
    question = await gateway.question("Where?", ["eu", "us"])
    cards.append(await telegram.card("Where?"))
    await gateway.delivery(question, "delivered")
    await gateway.approve(used)
    await by_an_earlier_version(gateway, copy)
    await gateway.approve(reopened)
    await gateway.cancel(question)
    for card in cards:
        await telegram.closed(card)

    await put_back(gateway, copy)
    await gateway.start()

    await telegram.shows(cards[0], "the gateway was restored from a backup")
    assert (await telegram.shows(cards[1], "may have been decided")).buttons
    await until(lambda: telegram.now(cards[2]).buttons, "the question's buttons")


async def test_no_hook_in_the_backup_runs_again_by_itself(new_gateway):
    gateway = new_gateway()
    copy = gateway.folder / "copy.db"
    script = "cat >> runs; until [ -e go ]; do sleep 0.02; done"
    add_hook(gateway, "act", sh=script, concurrency=1)
    await gateway.start()
    running, queued = await gateway.approved("Running?"), await gateway.approved("Queued?")
    denied = await gateway.approval("Denied?")
    await gateway.answer(denied, {"actionId": "deny"})
    await written(gateway, "runs")
    await by_an_earlier_version(gateway, copy)
    (gateway.folder / "go").touch()
    await written(gateway, "runs", 3)

    await put_back(gateway, copy)
    await gateway.start()

    for row in (running, queued):
        assert steps(await gateway.read(row))[-2:] == ["voided", "dropped"]
    (held,) = (await gateway.read(denied))["failures"]
    assert held["givenUp"]
    await replay_job(gateway.ctx, held["deliveryId"])
    assert (await written(gateway, "runs", 4))[3:] == ["Denied?"]


async def test_one_command_does_the_same_for_any_other_restore(gateway_on_each_database):
    gateway = gateway_on_each_database
    rows = [await gateway.approved() for _ in range(201)]
    await ok(give(gateway, "key:ci", "crm:write"), 201)
    await gateway.stop()

    ran = await gateway.cli("after-restore")
    await gateway.start()

    assert ran.code == 0
    assert "Approvals voided: 201. Grants ended: 1." in ran.out
    for row in (rows[0], rows[-1]):
        assert (await gateway.claim(row)).json()["error"]["detail"]["state"] == "voided"
    assert await listed(gateway) == []


async def test_a_turn_that_was_queued_in_the_backup_does_not_run_twice(new_gateway):
    gateway = new_gateway()
    script = """[ -n "$SAYSO_ANSWER" ] || post /v1/turn/ask '{"kind":"confirm","prompt":"Go?"}'"""
    role = add_role(gateway, "clerk", script)
    runnable, copy = role.read_text(), gateway.folder / "copy.db"
    await gateway.start()
    first = await ended(gateway, await begin(gateway, "clerk"))
    await gateway.stop()
    add_role(gateway, "clerk")  # nothing runs it, so the next turn stays queued
    await gateway.start()
    await gateway.answer(question_of(first), {"answers": [{"selected": ["yes"]}]})
    await by_an_earlier_version(gateway, copy)

    await put_back(gateway, copy)
    role.write_text(runnable)
    await gateway.start()

    second = await following(gateway, first)
    assert second.status == "failed"
    assert "restored from a backup" in second.error
    assert (await ended(gateway, await begin(gateway, "clerk"))).asked
