"""Nothing that the gateway does itself raises an alarm."""

import asyncio
import re
from datetime import timedelta

import pytest

from gateway.features.audit.head import Head
from gateway.features.audit.jobs import take_checkpoint
from gateway.features.audit.verifying import Verifier
from gateway.features.queue.jobs import prune_requests
from gateway.features.restore.service import make_restore_safe
from gateway.features.signing.keys import SigningKeys
from gateway.model import clock
from tests.support.audit import check_intact, checkpoint_of, findings, run_sql, verified
from tests.support.formats import FORMATS, load_dump
from tests.support.hooks import add_hook, written
from tests.support.manual import ROOT
from tests.support.queue import context_of, listed, pending, store
from tests.support.replicas import share_key, start_all
from tests.support.teams import add_finance, set_finance, steps
from tests.support.waiting import until

UNCHAINED = "SELECT id FROM steps WHERE id NOT IN (SELECT step_id FROM chain)"


async def until_chained(gateway):
    await until(lambda: not run_sql(gateway, UNCHAINED), "every step to be chained")


async def prune_after(gateway, **time):
    """As with `retentionDays: 30`, that much later."""

    def prune(txn):
        txn.now += timedelta(**time)
        return prune_requests(txn, txn.now - timedelta(days=30))

    return await gateway.ctx.write(prune)


async def test_changes_of_config_bot_and_signing_key_and_a_restore(database, telegram, new_gateway):
    gateway = new_gateway(telegram, database=database)
    add_finance(gateway, "cleo", "dan")
    add_hook(gateway, "keep", event="hitl:checkpoint", sh="echo >> tried; exit 1")
    await gateway.start()
    await written(gateway, "tried")  # so a job of no request is waiting at the restore
    routed = await gateway.approval()
    chat = f"{gateway.config['bots'][0]['name']}:{telegram.users['ada']}"
    asked = await gateway.delivery(await gateway.question(chat=chat, by="other"), "delivered")
    await gateway.approved('Ünïcode \N{ROCKET} and "quotes"?', by="other")
    checkpoint = await checkpoint_of(gateway)

    set_finance(gateway, "cleo", "bob")
    gateway.config["rules"][0]["name"] = "payments"
    await gateway.reload()
    await gateway.ctx.write(lambda txn: SigningKeys(txn.db, txn.cipher).rotate())
    await gateway.stop()
    gateway.config["bots"][0]["name"] = "renamed"
    await gateway.start()
    await make_restore_safe(gateway.ctx)

    assert (await gateway.read(asked))["context"]["chat"].startswith("renamed:")
    assert run_sql(gateway, "SELECT id FROM steps WHERE type = 'amended'")
    assert "amended" not in str(await steps(gateway, routed))
    assert (await check_intact(gateway)).adopted == 0
    assert (await verified(gateway, checkpoint)).intact


async def test_replicas_build_one_chain_by_themselves_and_one_daily_checkpoint(
    postgres, new_gateway
):
    url = postgres.new_database()
    replicas = first, second = [new_gateway(database=url) for _ in range(2)]
    for replica in replicas:
        share_key(replica)
        settings = {"event": "hitl:checkpoint", "env": {"OUT": str(first.folder)}}
        add_hook(replica, "keep", "{{checkpoint}}", sh="cat >> kept", **settings)
    await start_all(replicas)

    async def cycle(asker, answerer):
        row = await asker.approval()
        await asyncio.gather(answerer.approve(row), asker.comment(row, "Hm."))
        assert (await asker.claim(row)).is_success

    cycles = asyncio.gather(*(cycle(*pair) for pair in [replicas, replicas[::-1]] * 5))
    while not cycles.done():
        assert (await Verifier(first.ctx).verify()).findings == ()
    await cycles
    await second.approved()
    await until_chained(first)
    assert (await check_intact(second)).requests == 11

    async with context_of(second) as ctx:  # as by a replica that dies before it can chain them
        await store(ctx, pending())
    leaving = second.ctx.store.replicas.departures
    await first.stop()
    await until(lambda: second.ctx.store.replicas.departures > leaving)
    await until_chained(second)
    assert len(await written(first, "kept")) == 1


async def test_retention_leaves_it_verifiable_and_a_rule_keeps_its_requests_longer(
    database, new_gateway
):
    gateway = new_gateway(database=database)
    gateway.config["rules"] = [
        {"name": "payments", "when": 'title == "Pay?"', "keep": "1y"},
        {"name": "deploys", "when": 'title == "Deploy?"', "risk": "dangerous"},
    ]
    await gateway.start()
    paid, deployed, _ = [await gateway.approved(it) for it in ("Pay?", "Deploy?", "Lunch?")]
    checkpoint = await checkpoint_of(gateway)
    await gateway.approved("Not yet chained?")
    # One rule is gone, and the other has a new name and only now a `keep`.
    gateway.config["rules"] = [{"name": "shipping", "when": 'title == "Deploy?"', "keep": "90d"}]
    await gateway.reload()

    await prune_after(gateway, days=31)
    assert set(await listed(gateway, status="answered")) == {paid["hitlId"], deployed["hitlId"]}
    assert await prune_after(gateway, days=89) == 0
    await prune_after(gateway, days=91)
    assert await listed(gateway, status="answered") == [paid["hitlId"]]
    await check_intact(gateway)
    await prune_after(gateway, days=366)

    found = await verified(gateway, checkpoint)
    assert (found.intact, found.requests, found.deleted) == (True, 0, 4)


@pytest.mark.parametrize("dump", FORMATS, ids=lambda dump: dump.stem)
async def test_history_from_a_release_is_chained_once_and_marked(new_gateway, dump):
    gateway = new_gateway()
    load_dump(dump, gateway)
    await gateway.start()
    first = await check_intact(gateway)
    await gateway.approved()
    await gateway.stop()
    ((oldest,),) = run_sql(gateway, "SELECT id FROM requests WHERE seq = 1")
    run_sql(gateway, "UPDATE steps SET actor = 'dan' WHERE id = 1")

    await gateway.start()

    assert first.adopted == first.requests > 0
    assert first.adopted_at <= clock.now()
    assert await findings(gateway) == [("altered", oldest)]


async def test_under_a_new_encryption_key_the_chain_goes_on(database, new_gateway):
    gateway = await new_gateway(database=database).start()
    altered, waiting = await gateway.approved(), await gateway.approval()
    checkpoint = await take_checkpoint(gateway.ctx)
    await gateway.stop()
    run_sql(gateway, "UPDATE requests SET decided_by = 'dan' WHERE decided_by = 'ada'")
    share_key(gateway, "another key, of forty characters or more")

    await gateway.start(new_key=True)
    await gateway.approve(waiting)

    ctx = gateway.ctx
    earlier = await ctx.read(lambda it: Head(it.db, ctx.cipher).read_checkpoints(checkpoint))
    found = await verified(gateway, *earlier)
    assert ([it.hitl_id for it in found.findings], found.adopted) == ([altered["hitlId"]], 1)


def test_only_the_code_that_keeps_the_record_writes_requests_and_steps():
    """A write from anywhere else would look like tampering."""
    writes = re.compile(r"\b(update|delete|insert|upsertable)\((self._db, )?(requests|steps)\)")
    writers = {
        str(path.relative_to(ROOT))
        for path in (ROOT / "gateway").rglob("*.py")
        if "migrations" not in path.parts and writes.search(path.read_text())
    }
    assert writers == {"gateway/core/sql/requests.py", "gateway/features/queue/sql.py"}
