from datetime import timedelta

import pytest

from gateway.features.queue.jobs import BATCH, prune_closed
from gateway.features.queue.logic import span_of
from gateway.features.queue.service import statistics_by_day
from gateway.model import clock
from gateway.model.actors import API, PersonActor
from gateway.model.errors import ForbiddenError
from gateway.model.jobs import Job, JobKind
from gateway.model.requests import Status
from gateway.model.settings import Person
from tests.support.queue import OWNER, ago, closed, context_of, listed, pending, store, titles
from tests.support.waiting import until

ME = 1  # the replica that takes the jobs


def old(title, **fields):
    return closed(pending(title, created_at=ago(days=90), **fields), ago(days=31))


async def enqueue_callback(ctx, request, due_at):
    job = Job(request.id, JobKind.CALLBACK, "crm", "callback:crm", request.id, ago(days=31))

    def fail_once(tables):
        tables.outbox.add(job)
        assert tables.outbox.put_back(
            tables.outbox.lease_next(job.queue_name, ME, ago()), ME, due_at
        )

    await ctx.write(fail_once)


async def test_retention_prunes_what_closed_long_ago_and_has_no_job_left(database, new_gateway):
    gateway = new_gateway(database=database)
    gateway.config["retentionDays"] = 30
    retried, given_up = old("retried"), old("given up")
    async with context_of(gateway) as ctx:
        await store(ctx, retried, given_up, *(old("old", tags=["a"]) for _ in range(BATCH + 5)))
        await store(
            ctx,
            pending("pending", created_at=ago(days=90)),
            closed(pending("recent", created_at=ago(days=90)), ago(days=29)),
        )
        await enqueue_callback(ctx, retried, ago(hours=-1))
        await enqueue_callback(ctx, given_up, None)

        await prune_closed(ctx)
        assert await titles(ctx) == {"pending", "recent", "retried"}

        await ctx.write(lambda txn: txn.outbox.lease_next("callback:crm", ME, ago(hours=-2)))
        await ctx.write(lambda txn: txn.outbox.finish(retried.id, ME))
        await prune_closed(ctx)
        assert await titles(ctx) == {"pending", "recent"}


async def test_requests_are_kept_until_a_running_gateway_is_given_retention_days(new_gateway):
    gateway = await new_gateway().start()
    row, waiting = await gateway.approval(tags=["a"]), await gateway.approval()
    await gateway.approve(row)
    await gateway.stop()
    async with context_of(gateway) as ctx:
        await store(ctx, old("old"))
        await prune_closed(ctx)
        assert "old" in await titles(ctx)

    gateway.config["retentionDays"] = 1e-9
    await gateway.start()

    async def only_the_pending_one_is_left():
        return await listed(gateway) == [waiting["hitlId"]]

    await until(only_the_pending_one_is_left)


async def test_statistics_count_local_days_and_time_only_real_answers(database, new_gateway):
    gateway = new_gateway(database=database)
    # A zone in which it is about noon, so that the day cannot end during the test.
    gateway.config["timezone"] = f"Etc/GMT{clock.now().hour - 12:+}"
    async with context_of(gateway) as ctx:
        midnight = span_of("today", clock.now(), ctx.config.timezone).start

        def lasting(opened, minutes, *how):
            start = midnight + timedelta(minutes=opened)
            return closed(pending(created_at=start), start + timedelta(minutes=minutes), *how)

        await store(
            ctx,
            pending(created_at=ago(days=9)),
            pending(created_at=midnight),
            *(lasting(-60, minutes) for minutes in (1, 2, 30)),
            lasting(-10, 10),
            lasting(5, 20),
            lasting(5, 100, Status.CANCELLED),
            lasting(5, 100, Status.ANSWERED, None),
        )
        days = await statistics_by_day(ctx, OWNER, 3)

        with pytest.raises(ForbiddenError):
            await statistics_by_day(ctx, PersonActor(Person("cleo"), API))

    assert days[-1].date == midnight.astimezone(ctx.config.timezone).date()
    assert [(day.opened, day.decided, day.median_answer) for day in days] == [
        (0, 0, None),
        (4, 3, timedelta(minutes=2)),
        (4, 4, timedelta(minutes=15)),
    ]
