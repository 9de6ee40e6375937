"""The event stream."""

import asyncio

import psycopg

from tests.support.events import listening
from tests.support.waiting import until

# A step of the key `other` has its id, but cannot commit until this session lets it.
STALL_OTHER = """
SELECT pg_advisory_lock(7);
CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NULL; END';
CREATE TRIGGER stall AFTER INSERT ON steps
    FOR EACH ROW WHEN (NEW.actor = 'key:other') EXECUTE FUNCTION stall();
"""


async def test_a_listener_gets_only_what_it_may_read(gateway):
    agent = await gateway.register("coder")
    for listener, asker, fields in (
        ("ci", "ci", {}),
        ("cleo", "ci", {"addressee": "cleo"}),
        (agent, agent, {}),
    ):
        async with listening(gateway, by=listener) as events:
            await gateway.approve(await gateway.approval("Hidden?", by="other"))
            row = await gateway.approval("Mine?\n\ndata: {}", by=asker, **fields)
            await gateway.approve(row)

            requested, responded = await anext(events), await anext(events)

        assert (requested["event"], responded["event"]) == ("hitl:requested", "hitl:responded")
        assert requested["data"]["hitlId"] == responded["data"]["hitlId"] == row["hitlId"]
        assert "decision" not in requested["data"]
        assert responded["data"]["decision"] == "approved"


async def test_a_listener_that_is_ahead_of_a_restored_database_hears_what_follows(gateway):
    async with listening(gateway, after="999999") as events:
        row = await gateway.approval()

        assert (await anext(events))["data"]["hitlId"] == row["hitlId"]


async def test_a_stream_ends_when_its_token_is_revoked(gateway):
    parent = await gateway.register("planner")
    child = await gateway.register("coder", by=parent)
    async with listening(gateway, by=parent) as events:
        await gateway.call("POST", f"/v1/agents/{parent['agentId']}/end")
        await gateway.approval(by=child)

        assert [event async for event in events] == []


async def test_resuming_leaves_no_gap_while_many_write(gateway_on_each_database):
    gateway = gateway_on_each_database
    writers, each = 8, 4

    async def write(key):
        ids = []
        for _ in range(each):
            row = await gateway.approval(by=key)
            await gateway.approve(row)
            ids.append(row["hitlId"])
        return ids

    async def listen():
        received = []
        while len(received) < writers * each * 2:
            async with listening(gateway, after=received[-1]["id"] if received else "0") as events:
                received += [await anext(events) for _ in range(16)]
        return received

    received, *written = await asyncio.gather(
        listen(), *map(write, ("ci", "other") * (writers // 2))
    )

    names = ("hitl:requested", "hitl:responded")
    expected = [(hitl_id, name) for ids in written for hitl_id in ids for name in names]
    seen = [(event["data"]["hitlId"], event["event"]) for event in received]
    assert sorted(seen) == sorted(expected)


async def test_a_slow_commit_is_not_skipped_for_a_later_one(postgres, new_gateway):
    def stalled():
        return db.execute("SELECT count(*) FROM pg_locks WHERE NOT granted").fetchone()[0]

    database = postgres.new_database()
    gateway = await new_gateway(database=database).start()
    async with listening(gateway) as events:
        first = asyncio.ensure_future(anext(events))
        with psycopg.connect(database, autocommit=True) as db:
            db.execute(STALL_OTHER)
            slow = asyncio.create_task(gateway.approval("Slow?", by="other"))
            await until(stalled, "the first commit to stall")
            quick = asyncio.create_task(gateway.approval("Quick?"))
            await until(lambda: first.done() or stalled() == 2, "the second to pass or queue")
        await asyncio.gather(slow, quick)

        assert (await first)["data"]["title"] == "Slow?"
        assert (await anext(events))["data"]["title"] == "Quick?"


async def test_a_stream_resumes_across_a_restart_and_a_long_backlog(gateway):
    async with listening(gateway, by="ci") as events:
        await gateway.approval()
        last = (await anext(events))["id"]
    for _ in range(21):
        await asyncio.gather(*(gateway.approval(by="other") for _ in range(10)))
    missed = await gateway.approval()
    await gateway.stop()
    await gateway.start()

    async with listening(gateway, by="ci", after=last) as events:
        assert (await anext(events))["data"]["hitlId"] == missed["hitlId"]
