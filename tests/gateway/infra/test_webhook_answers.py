"""What a webhook asks for in its answer is done, whatever the call was for."""

from datetime import UTC, datetime, timedelta

import pytest

from gateway.core.outbox.retries import failing_jobs, replay_job
from gateway.infra.webhooks import seconds_asked
from gateway.model import clock
from tests.support.files import WEBHOOK_SECRET
from tests.support.hooks import add_hook
from tests.support.waiting import until


@pytest.fixture
def gateway(receiver, new_gateway):
    gateway = new_gateway()
    gateway.config["webhooks"] = {"crm": {"url": receiver.url, "secret": WEBHOOK_SECRET}}
    return gateway


async def start_calling(gateway, caller):
    """Returns what a request needs for its close to call the webhook."""
    if caller == "hook":
        add_hook(gateway, "tell", webhook="crm")
    elif caller == "role":
        gateway.write("role-clerk.md", "---\nwebhook: crm\n---\nFile it.\n")
        add_hook(gateway, "tell", agent={"role": "clerk"})
    await gateway.start()
    return {"callback": "crm"} if caller == "callback" else {}


async def failing(gateway, count=1):
    async def listed():
        jobs = await failing_jobs(gateway.ctx)
        return jobs if len(jobs) == count else None

    return await until(listed, f"{count} failing jobs")


async def is_due_in(gateway, **time):
    moment = clock.now() + timedelta(**time)
    return bool(await gateway.ctx.read(lambda tables: tables.outbox.due_queues(moment)))


@pytest.mark.parametrize("caller", ["callback", "hook", "role"])
async def test_a_call_waits_as_long_as_asked_unless_an_operator_retries(gateway, receiver, caller):
    receiver.statuses, receiver.headers = [429], {"Retry-After": "600"}
    fields = await start_calling(gateway, caller)

    await gateway.approve(await gateway.approval(**fields))

    (job,) = await failing(gateway)
    assert "HTTP 429, and asked for a wait of 600 s" in job.last_error
    assert not await is_due_in(gateway, minutes=9)
    assert await is_due_in(gateway, minutes=10)
    await replay_job(gateway.ctx, job.id)
    await receiver.received(2)


async def test_later_calls_keep_behind_the_one_that_was_told_to_wait(gateway, receiver):
    receiver.statuses, receiver.headers = [503], {"Retry-After": "600"}
    await gateway.start()
    await gateway.approve(await gateway.approval(callback="crm"))
    (job,) = await failing(gateway)

    await gateway.approve(await gateway.approval(callback="crm"))

    taken = await gateway.ctx.write(
        lambda txn: txn.outbox.lease_next(job.queue_name, 0, clock.now())
    )
    assert (taken, await is_due_in(gateway, seconds=0), len(receiver.calls)) == (None, True, 1)


@pytest.mark.parametrize("caller", ["callback", "hook"])
async def test_a_webhook_that_is_gone_is_left_alone_and_nothing_is_lost(gateway, receiver, caller):
    receiver.statuses = [410]
    fields = await start_calling(gateway, caller)
    first = await gateway.approval(**fields)

    await gateway.approve(first)
    (refused,) = await failing(gateway)
    await gateway.approve(await gateway.approval(**fields))
    held, _ = await failing(gateway, 2)

    assert (refused.failed, held.failed, len(receiver.calls)) == (True, False, 1)
    assert "410 Gone, so it gets no more calls" in held.last_error
    await gateway.stop()
    await gateway.start()
    await receiver.received(2)
    await replay_job(gateway.ctx, refused.id)
    await receiver.received(3)

    async def is_clear():
        return not (await gateway.read(first))["stuck"]

    await until(is_clear, "the request to be stuck no more")


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("120", 120),
        ("Thu, 01 Jan 2026 00:02:00 GMT", 120),
        ("Thu Jan  1 00:02:00 2026", 120),
        ("Wed, 31 Dec 2025 00:00:00 GMT", 0),
        ("9" * 5000, 86_400),
        ("-5", 0),
        ("soon", 0),
        ("", 0),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_wait_is_read_from_seconds_or_a_date_and_is_bounded(header, seconds):
    assert seconds_asked(header, datetime(2026, 1, 1, tzinfo=UTC)) == seconds
