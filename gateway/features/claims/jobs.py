"""Keeping hooks and callbacks from acting on an approval that is void or stale."""

from functools import partial

from gateway.core import lifecycle
from gateway.core.context import AppContext
from gateway.core.outbox.retries import redraw_failures
from gateway.core.outbox.worker import Handler
from gateway.core.transaction import Transaction
from gateway.features.claims.service import drop_job
from gateway.model import clock
from gateway.model.jobs import Job


def unless_lapsed(ctx: AppContext, handler: Handler) -> Handler:
    """A job's body was written when the request closed, so each attempt checks the request."""

    async def attempt(job: Job) -> None:
        if job.tells_the_answer and await _has_lapsed(ctx, job.request_id):
            await ctx.write(partial(_drop_lapsed, job))
        else:
            await handler(job)

    return attempt


async def _has_lapsed(ctx: AppContext, request_id: str) -> bool:
    request = await ctx.read(lambda tables: tables.requests.get(request_id), by_key=True)
    return request is not None and request.as_of(clock.now()).lapsed is not None


def _drop_lapsed(job: Job, txn: Transaction) -> None:
    drop_job(txn, lifecycle.lock_request(txn, job.request_id), job)
    redraw_failures(txn, job)
