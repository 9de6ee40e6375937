"""`sayso audit`, as an operator runs it."""

import json
import shutil

from gateway.core import lifecycle
from gateway.features.audit.jobs import catch_up, take_checkpoint
from tests.support.audit import checkpoint_of, findings, run_sql, verified
from tests.support.hooks import add_hook, written


async def audit(gateway, *words, **env):
    return await gateway.cli("audit", *words, by=None, **env)


async def test_it_passes_an_intact_record_and_names_the_first_altered_request(new_gateway):
    gateway = new_gateway()
    add_hook(gateway, "keep", "Today: {{checkpoint}}.", event="hitl:checkpoint", sh="cat >> kept")
    await gateway.start()
    _, second, third = [await gateway.approved() for _ in range(3)]
    (daily,) = await written(gateway, "kept")
    taken = await audit(gateway, "checkpoint")
    file = gateway.folder / "checkpoints.txt"
    file.write_bytes(f"\N{BYTE ORDER MARK}{taken.out.strip()}\r\n{daily}\r\n".encode())

    intact = await audit(gateway, "verify", "--checkpoint", str(file))
    run_sql(gateway, "UPDATE requests SET decided_by = 'dan' WHERE seq > 1")
    altered = await audit(gateway, "verify")

    assert (intact.code, intact.err) == (0, "")
    assert intact.out.splitlines() == [
        "The record is intact. Requests: 3. Links: 6.",
        "Checkpoints that it agrees with: 2.",
    ]
    assert altered.code == 1
    assert altered.out.splitlines() == [
        f"{second['hitlId']} was altered: its answer or approvers changed.",
        f"{third['hitlId']} was altered: its answer or approvers changed.",
        "The record is not intact. Problems: 2.",
    ]


async def test_a_checkpoint_catches_a_record_that_was_cut_short_or_rewritten_whole(gateway):
    data, earlier = gateway.folder / "data", gateway.folder / "earlier"
    file = gateway.folder / "checkpoint.txt"
    await gateway.approved()
    await gateway.stop()
    shutil.copytree(data, earlier)
    await gateway.start()
    await gateway.approved("Pay the wrong account?")
    checkpoint = await checkpoint_of(gateway)
    file.write_text(await take_checkpoint(gateway.ctx), encoding="utf-16")
    await gateway.stop()

    shutil.rmtree(data)
    earlier.rename(data)
    assert await findings(gateway) == []
    ran = await audit(gateway, "verify", "--json", "--checkpoint", str(file))
    assert (ran.code, [it["what"] for it in json.loads(ran.out)["findings"]]) == (1, ["cut_short"])

    await gateway.start()
    await gateway.approved("Pay the right account?")
    await gateway.stop()
    assert await findings(gateway) == []
    assert [it.what for it in (await verified(gateway, checkpoint)).findings] == ["rewritten"]


async def test_not_even_with_the_key_can_a_later_step_change_an_answer(gateway):
    row = await gateway.approved()

    def rewrite(txn):
        request = lifecycle.lock_request(txn, row["hitlId"])
        txn.requests._update(request.id, {"decided_by": "dan"})

    await gateway.ctx.write(rewrite)
    await catch_up(gateway.ctx)

    assert await findings(gateway) == [("altered", row["hitlId"])]


async def test_a_wrong_key_or_a_file_with_no_checkpoint_is_no_verdict(gateway):
    await gateway.approved()
    file = gateway.folder / "empty.txt"
    file.touch()
    wrong_key = {"SAYSO_ENCRYPTION_KEY": "k" * 40}

    empty = await audit(gateway, "verify", "--checkpoint", str(file))
    verify = await audit(gateway, "verify", **wrong_key)
    restore = await gateway.cli("after-restore", by=None, **wrong_key)

    assert (empty.code, empty.out) == (2, "")
    assert "It holds no checkpoint" in empty.err
    for ran in (verify, restore):
        assert (ran.code, ran.out) == (1, "")
        assert "is not the one that the database was written with" in ran.err
    assert await findings(gateway) == []
