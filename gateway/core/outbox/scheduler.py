"""Chores that run on a timer, and the chief of them: applying the deadlines of requests.

Deadlines are stored in columns, so a restart forgets none.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import UTC
from functools import partial

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from gateway.core import lifecycle
from gateway.core.context import AppContext
from gateway.core.transaction import Transaction
from gateway.model import clock
from gateway.model.errors import UnavailableError

log = logging.getLogger(__name__)

_BATCH = 200


class Scheduler:
    def __init__(self) -> None:
        self._scheduler = AsyncIOScheduler(timezone=UTC)
        self._first_run = clock.now()  # one for all chores, so that they wake the process once

    def every(self, seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
        """Run a chore at once, and then at this interval. No run overlaps a slow one."""
        is_waiting = False

        async def run() -> None:
            nonlocal is_waiting
            try:
                await chore()
                is_waiting = False
            except UnavailableError as error:
                if not is_waiting:  # once for each outage
                    log.warning("A chore must wait: %s", error)
                is_waiting = True
            except asyncio.CancelledError:
                pass  # we are stopping, and the scheduler would log that as a failure

        self._scheduler.add_job(
            run,
            "interval",
            seconds=seconds,
            next_run_time=self._first_run,
            coalesce=True,
            misfire_grace_time=None,
        )

    def start(self) -> None:
        self._scheduler.start()

    async def stop(self) -> None:
        self._scheduler.shutdown(wait=False)
        await asyncio.sleep(0)  # the shutdown is only queued on the loop


async def sweep_deadlines(ctx: AppContext) -> None:
    """Apply the deadlines that have passed, in one transaction for each request."""
    while due := await ctx.read(
        lambda tables: tables.requests.due(clock.now(), _BATCH), by_key=True
    ):
        locked = await asyncio.gather(*(ctx.write(partial(_apply_deadlines, each)) for each in due))
        if not any(locked):
            return  # other replicas have locked them all


def _apply_deadlines(request_id: str, txn: Transaction) -> bool:
    txn.at_work_on = request_id
    request = txn.requests.lock_if_free(request_id)
    if request:
        lifecycle.apply_deadlines(txn, request)
    return request is not None
