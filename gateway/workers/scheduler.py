"""The chores that time brings. Deadlines are columns, so a restart forgets none."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import UTC
from functools import partial

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from gateway.model import clock
from gateway.model.errors import UnavailableError
from gateway.services import lifecycle
from gateway.services.core import Core
from gateway.services.ledger import Ledger

log = logging.getLogger(__name__)

_BATCH = 200


async def sweep_deadlines(core: Core) -> None:
    """Catch up each request whose time has come, in a transaction of its own."""
    while due := await core.store.peek(lambda tx: tx.requests.due(clock.now(), _BATCH)):
        taken = await asyncio.gather(*(core.transact(partial(_catch_up, each)) for each in due))
        if not any(taken):
            return  # other replicas are at it


def _catch_up(request_id: str, ledger: Ledger) -> bool:
    ledger.at_work_on = request_id
    request = ledger.tx.requests.lock_if_free(request_id)
    if request:
        lifecycle.catch_up(ledger, request)
    return request is not None


class Scheduler:
    def __init__(self) -> None:
        self._scheduler = AsyncIOScheduler(timezone=UTC)
        self._first_run = clock.now()  # one for all chores, so that they wake the process once

    def every(self, seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
        """Run a chore at once, and then at this interval. A slow run is not overlapped."""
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
