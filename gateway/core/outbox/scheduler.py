"""Chores that run on a timer, and the chief of them: applying the deadlines of requests.

Deadlines are stored in columns, so a restart forgets none.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, timedelta
from functools import partial

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from gateway.core import lifecycle
from gateway.core.context import AppContext
from gateway.core.transaction import Transaction
from gateway.model import clock
from gateway.model.errors import UnavailableError

log = logging.getLogger(__name__)

_BATCH = 400
_AT_ONCE = 50  # other writes queue behind these
_CLOCK_SECONDS = 0.5
_LEAST_STEP = timedelta(seconds=1)


class Scheduler:
    def __init__(self, on_clock_set_back: Callable[[timedelta], Awaitable[None]]) -> None:
        self._on_clock_set_back = on_clock_set_back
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
        self._watching = asyncio.create_task(self._watch_the_clock())

    async def stop(self) -> None:
        self._watching.cancel()
        self._scheduler.shutdown(wait=False)
        await asyncio.wait([self._watching])  # the shutdown is only queued on the loop

    async def _watch_the_clock(self) -> None:
        """APScheduler goes by the time of day. If that is set back, it waits for it to catch up."""
        offset = _clock_offset()
        while True:
            await asyncio.sleep(_CLOCK_SECONDS)
            before, offset = offset, _clock_offset()
            step = before - offset
            if step >= _LEAST_STEP:
                log.warning("The clock was set back by %d s.", step.total_seconds())
                now = clock.now()
                for job in self._scheduler.get_jobs():
                    job.modify(next_run_time=now)
                await self._on_clock_set_back(step)


def _clock_offset() -> timedelta:
    return timedelta(seconds=time.time() - time.monotonic())


async def sweep_deadlines(ctx: AppContext) -> None:
    """Apply the deadlines that have passed, in one transaction for each request."""
    if not await ctx.read(lambda tables: tables.requests.has_due(clock.now()), by_key=True):
        return
    while due := await ctx.read(lambda tables: tables.requests.due(clock.now(), _BATCH)):
        locked: list[bool] = []
        for start in range(0, len(due), _AT_ONCE):
            changes = (partial(_apply_deadlines, it) for it in due[start : start + _AT_ONCE])
            locked += await asyncio.gather(*map(ctx.write, changes))
        if not any(locked):
            return  # other replicas have locked them all


def _apply_deadlines(request_id: str, txn: Transaction) -> bool:
    txn.at_work_on = request_id
    request = txn.requests.lock_if_free(request_id)
    if request:
        lifecycle.apply_deadlines(txn, request)
    return request is not None
