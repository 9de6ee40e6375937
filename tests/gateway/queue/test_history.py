from datetime import timedelta

import pytest

from gateway.model import clock
from gateway.model.actors import API, PersonActor
from gateway.model.errors import ForbiddenError
from gateway.model.jobs import Job, JobKind
from gateway.model.requests import Status
from gateway.model.settings import Person
from gateway.rules.windows import span_of
from gateway.services.retention import BATCH, prune_closed
from gateway.services.statistics import Statistics
from tests.support.queue import OWNER, ago, closed, core_of, listed, pending, store, titles
from tests.support.waiting import until

ME = 1  # the replica that takes the jobs


def old(title, **fields):
    return closed(pending(title, created_at=ago(days=90), **fields), ago(days=31))


async def owe_callback(core, request, due_at):
    job = Job(request.id, JobKind.CALLBACK, "crm", "callback:crm", request.id, ago(days=31))

    def fail_once(tx):
        tx.outbox.add(job)
        assert tx.outbox.put_back(tx.outbox.lease_next(job.lane, ME, ago()), ME, due_at)

    await core.store.write(fail_once)


async def test_retention_prunes_what_closed_long_ago_and_owes_nothing(database, new_gateway):
    gateway = new_gateway(database=database)
    gateway.config["retentionDays"] = 30
    retried, given_up = old("retried"), old("given up")
    async with core_of(gateway) as core:
        await store(core, retried, given_up, *(old("old", tags=["a"]) for _ in range(BATCH + 5)))
        await store(
            core,
            pending("pending", created_at=ago(days=90)),
            closed(pending("recent", created_at=ago(days=90)), ago(days=29)),
        )
        await owe_callback(core, retried, ago(hours=-1))
        await owe_callback(core, given_up, None)

        await prune_closed(core)
        assert await titles(core) == {"pending", "recent", "retried"}

        await core.store.write(lambda tx: tx.outbox.lease_next("callback:crm", ME, ago(hours=-2)))
        await core.store.write(lambda tx: tx.outbox.finish(retried.id, ME))
        await prune_closed(core)
        assert await titles(core) == {"pending", "recent"}


async def test_requests_are_kept_until_a_running_gateway_is_given_retention_days(new_gateway):
    gateway = await new_gateway().start()
    row, waiting = await gateway.approval(tags=["a"]), await gateway.approval()
    await gateway.approve(row)
    await gateway.stop()
    async with core_of(gateway) as core:
        await store(core, old("old"))
        await prune_closed(core)
        assert "old" in await titles(core)

    gateway.config["retentionDays"] = 1e-9
    await gateway.start()

    async def only_the_pending_one_is_left():
        return await listed(gateway) == [waiting["hitlId"]]

    await until(only_the_pending_one_is_left)


async def test_statistics_count_local_days_and_time_only_real_answers(database, new_gateway):
    gateway = new_gateway(database=database)
    # A zone in which it is about noon, so that the day cannot end during the test.
    gateway.config["timezone"] = f"Etc/GMT{clock.now().hour - 12:+}"
    async with core_of(gateway) as core:
        midnight = span_of("today", clock.now(), core.config.timezone).start

        def lasting(opened, minutes, *how):
            start = midnight + timedelta(minutes=opened)
            return closed(pending(created_at=start), start + timedelta(minutes=minutes), *how)

        await store(
            core,
            pending(created_at=ago(days=9)),
            pending(created_at=midnight),
            *(lasting(-60, minutes) for minutes in (1, 2, 30)),
            lasting(-10, 10),
            lasting(5, 20),
            lasting(5, 100, Status.CANCELLED),
            lasting(5, 100, Status.ANSWERED, None),
        )
        days = await Statistics(core).by_day(OWNER, 3)

        with pytest.raises(ForbiddenError):
            await Statistics(core).by_day(PersonActor(Person("cleo"), API))

    assert days[-1].date == midnight.astimezone(core.config.timezone).date()
    assert [(day.opened, day.decided, day.median_answer) for day in days] == [
        (0, 0, None),
        (4, 3, timedelta(minutes=2)),
        (4, 4, timedelta(minutes=15)),
    ]
