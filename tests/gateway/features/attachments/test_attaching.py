"""A file on a request: who may name it, what it does to an approval, and how long it stays."""

import random
import shutil
from datetime import timedelta

from sqlalchemy import delete, func, select, text, update

from gateway.features.attachments.jobs import delete_unused_attachments
from gateway.features.attachments.sql import Attachments
from gateway.features.queue.jobs import prune_requests
from gateway.infra.db.backup import back_up
from gateway.infra.db.schema import attachment_chunks, attachment_totals, attachments
from tests.support.allowances import allow, passed_by, refund
from tests.support.attachments import SECRET, fetch, upload, uploaded
from tests.support.outcomes import APPROVAL, gist, try_open
from tests.support.queue import ids, listed

LARGE = random.Random(1).randbytes(2_500_000)
UNUSABLE = "422 invalid_input attachments"


def carrying(*file_ids, **fields):
    return {**APPROVAL, "attachments": file_ids, **fields}


async def hours_pass(gateway, hours):
    earlier = text("UPDATE attachments SET expires_at = expires_at - :ms")
    await gateway.ctx.write(lambda txn: txn.db.execute(earlier, {"ms": hours * 3_600_000}).close())
    await delete_unused_attachments(gateway.ctx)


async def test_a_request_takes_up_to_ten_files_that_its_asker_uploaded(gateway):
    agent = await gateway.register("helper")
    files = [await uploaded(gateway, b"a plan", f"zebra{number}.txt") for number in range(11)]

    row = await gateway.open(carrying(*files[9::-1]))

    assert [it["attachmentId"] for it in row["payload"]["attachments"]] == files[9::-1]
    assert not row["bulkable"]
    assert await listed(gateway, q="zebra7.txt") == ids([row])
    assert len((await gateway.open(carrying(files[0], files[0])))["payload"]["attachments"]) == 1
    assert "attachments" not in (await gateway.open(carrying()))["payload"]
    assert await try_open(gateway, carrying(*files)) == UNUSABLE
    assert await try_open(gateway, carrying("plan.txt")) == UNUSABLE
    assert await try_open(gateway, carrying(files[0]), by="other") == UNUSABLE
    assert await try_open(gateway, carrying(files[0]), by=agent) == UNUSABLE


async def test_a_revision_may_keep_its_files_and_tells_which_have_changed(gateway):
    async def revised(older, file_id):
        row = await gateway.open(carrying(file_id, supersedes=older["hitlId"]))
        changes = row["payload"]["revision"]["changes"]
        return row, {change["field"]: change["diff"] for change in changes}

    row = await gateway.open(carrying(first := await uploaded(gateway, b"add 1")))
    row, changes = await revised(row, first)
    assert changes == {}

    row, changes = await revised(row, await uploaded(gateway, f"use {SECRET}".encode()))
    removed, added = changes["attachments"].split("\n")
    assert removed.startswith("- plan.txt (5 bytes, SHA-256 ")
    assert added.startswith("+ plan.txt (14 bytes, SHA-256 ")

    other_secret = await uploaded(gateway, f"use {SECRET.replace('B', 'C')}".encode())
    assert (await revised(row, other_secret))[1] == {"attachments": ""}

    agent = await gateway.register("helper")
    agents = await uploaded(gateway, b"add 2", by=agent)
    assert await try_open(gateway, carrying(agents)) == UNUSABLE
    assert (
        "attachments"
        not in (await revised(await gateway.question(attachments=[agents], by=agent), agents))[1]
    )


async def test_a_remembered_approval_covers_only_the_same_files(gateway):
    async def ask(content, filename="plan.txt"):
        files = [await uploaded(gateway, content.encode(), filename)] if content else []
        return await gateway.open(carrying(*files, remember={"key": "plan", "forMs": 60_000}))

    await gateway.answer(await ask(f"use {SECRET}"), {"actionId": "approve_and_remember"})

    assert (await ask(f"use {SECRET}"))["approved"]
    assert not (await ask(f"use {SECRET}", "other.txt"))["approved"]
    assert not (await ask(f"use {SECRET.replace('B', 'C')}"))["approved"]
    assert not (await ask(None))["approved"]


async def test_an_allowance_passes_a_request_with_a_file_which_stays_on_the_record(gateway):
    await allow(gateway)
    receipt = await uploaded(gateway, b"a receipt")

    assert passed_by(await refund(gateway, 5, attachments=[receipt]))

    await hours_pass(gateway, 25)
    assert (await fetch(gateway, receipt)).content == b"a receipt"


async def test_a_file_stays_for_a_day_or_as_long_as_any_of_its_requests(gateway_on_each_database):
    gateway = gateway_on_each_database
    unused, renewed, used = [await uploaded(gateway, LARGE, name) for name in "abc"]
    older, newer = await gateway.open(carrying(used)), await gateway.open(carrying(used))

    async def still_there():
        fetched = {it: await fetch(gateway, it, "ci") for it in (unused, renewed, used)}
        return {it for it, reply in fetched.items() if reply.content == LARGE}

    async def close_and_prune(row):
        await gateway.cancel(row)
        await gateway.ctx.write(lambda txn: prune_requests(txn, txn.now + timedelta(1)))

    await hours_pass(gateway, 23)
    assert await still_there() == {unused, renewed, used}
    await uploaded(gateway, LARGE, "b")
    await hours_pass(gateway, 2)
    assert await still_there() == {renewed, used}
    assert await try_open(gateway, carrying(unused)) == UNUSABLE
    await close_and_prune(newer)
    await hours_pass(gateway, 24)
    assert await still_there() == {used}
    await close_and_prune(older)
    await hours_pass(gateway, 0)

    assert await still_there() == set()
    left = (
        select(func.count()).select_from(attachment_chunks),
        select(attachment_totals.c.quota_bytes),
    )
    assert await gateway.ctx.read(lambda tables: list(map(tables.db.scalar, left))) == [0, 0]


async def test_a_file_that_was_half_written_or_half_deleted_is_whole_once_sent_again(gateway):
    def cut_short(txn):
        txn.db.execute(delete(attachment_chunks).where(attachment_chunks.c.position > 0))
        txn.db.execute(update(attachments).values(complete=False))

    def begin_to_delete(txn):
        assert Attachments(txn.db).delete_some(txn.now + timedelta(days=2))

    file_id = await uploaded(gateway, LARGE)
    for interruption in (cut_short, begin_to_delete):
        await gateway.ctx.write(interruption)
        assert gist(await fetch(gateway, file_id, "ci")) == "404 not_found"
        assert await try_open(gateway, carrying(file_id)) == UNUSABLE

        assert gist(await upload(gateway, LARGE)) == "201"
        assert (await fetch(gateway, file_id, "ci")).content == LARGE


async def test_a_backup_holds_the_files(gateway):
    data, copy = gateway.folder / "data", gateway.folder / "copy.db"
    await gateway.open(carrying(file_id := await uploaded(gateway, LARGE)))

    back_up(data / "sayso.db", copy)
    await gateway.stop()
    for file in data.glob("sayso.db*"):
        file.unlink()
    shutil.copy(copy, data / "sayso.db")
    await gateway.start()

    assert (await fetch(gateway, file_id)).content == LARGE
