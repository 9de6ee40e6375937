"""Running the outbox: each lane in order, every lane on its own, all retrying in one place."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial

from gateway.model import clock
from gateway.model.errors import UnavailableError
from gateway.model.jobs import Job, JobKind
from gateway.ports.failures import DeliveryError, NotNowError, RefusedError
from gateway.services.core import Core
from gateway.store.tx import Tx
from gateway.text.visible import prose, shorten

log = logging.getLogger(__name__)

Handler = Callable[[Job], Awaitable[None]]

LEASE = timedelta(seconds=30)
_GRACE_SECONDS = 3
_LONGEST_ERROR = 10_000
# A person is waiting for a card, so it is tried again soon after even a long outage.
_LONGEST_BACK_OFF = {
    JobKind.CARD: 30,
    JobKind.NUDGE: 30,
    JobKind.HOOK: 3600,
    JobKind.CALLBACK: 600,
    JobKind.QUESTION: 30,
    JobKind.ADMISSION: 60,
    JobKind.ABANDONMENT: 60,
}
_INTERRUPTED = "The gateway stopped during the last attempt, which may or may not have finished."


def error_text(core: Core, error: Exception) -> str:
    """An error as it may be stored and shown."""
    text = str(error) if isinstance(error, DeliveryError) else f"{type(error).__name__}: {error}"
    return shorten(prose(core.redactor.text(text)), _LONGEST_ERROR)


@dataclass
class _Lane:
    name: str
    stirred: asyncio.Event = field(default_factory=asyncio.Event)
    running: dict[str, asyncio.Task[None]] = field(default_factory=dict)
    paused_until: float = 0


class OutboxWorker:
    def __init__(self, core: Core, handlers: Mapping[JobKind, Handler]) -> None:
        self._core = core
        self._handlers = handlers
        self._lanes: dict[str, _Lane] = {}
        self._drains: set[asyncio.Task[None]] = set()
        self._stopping = False

    async def start(self) -> None:
        # Only one gateway serves a database, so any lease there is a dead process's.
        await self._core.store.write(lambda tx: tx.outbox.end_leases(clock.now()))
        self._core.signals.wake_lane = self.wake
        await self.wake_due()

    async def stop(self) -> None:
        """Give running jobs a moment. What does not finish stays owed."""
        self._stopping = True
        running = [task for lane in self._lanes.values() for task in lane.running.values()]
        for drain in self._drains:
            drain.cancel()
        if running:
            await asyncio.wait(running, timeout=_GRACE_SECONDS)
        for task in running:
            task.cancel()
        await asyncio.gather(*running, *self._drains, return_exceptions=True)

    def wake(self, name: str) -> None:
        if self._stopping:
            return
        if name not in self._lanes:
            self._lanes[name] = _Lane(name)
            drain = asyncio.create_task(self._drain(self._lanes[name]))
            self._drains.add(drain)
            drain.add_done_callback(self._drains.discard)
        self._lanes[name].stirred.set()

    async def wake_due(self) -> None:
        """Pick up retries, and work that a command queued from another process."""
        for name in await self._core.store.read(lambda tx: tx.outbox.due_lanes(clock.now())):
            self.wake(name)

    async def renew_leases(self) -> None:
        if held := [job_id for lane in self._lanes.values() for job_id in lane.running]:
            await self._core.store.write(lambda tx: tx.outbox.renew(held, clock.now() + LEASE))

    async def _drain(self, lane: _Lane) -> None:
        loop = asyncio.get_running_loop()
        while lane.stirred.is_set() or lane.running:
            await lane.stirred.wait()
            await asyncio.sleep(lane.paused_until - loop.time())
            lane.stirred.clear()
            try:
                await self._start_next(lane)
            except Exception as error:  # the sweep wakes the lane again
                log.warning("lane=%s could not take work: %s", lane.name, error)
        del self._lanes[lane.name]

    async def _start_next(self, lane: _Lane) -> None:
        job = await self._core.store.write(partial(_lease, lane.name, tuple(lane.running)))
        if job is None:
            return
        lane.running[job.id] = asyncio.create_task(self._run(lane, job))
        if len(lane.running) < job.concurrency:
            lane.stirred.set()

    async def _run(self, lane: _Lane, job: Job) -> None:
        try:
            settle = await self._attempt(lane, job)
            await self._core.store.write(settle)
        except UnavailableError as error:  # its lease runs out, and then it runs again
            log.warning("hitlId=%s job=%s was not settled: %s", job.request_id, job.id, error)
        finally:
            del lane.running[job.id]
            lane.stirred.set()

    async def _attempt(self, lane: _Lane, job: Job) -> Callable[[Tx], None]:
        """Try the job, and return the write that records how it went."""
        not_tried = replace(job, attempts=job.attempts - 1)
        if job.most_attempts is not None and job.attempts > job.most_attempts:
            return _put_back(replace(not_tried, last_error=_INTERRUPTED), None)
        try:
            await self._handlers[job.kind](job)
        except NotNowError as wait:
            due_at = clock.now() + timedelta(seconds=wait.seconds)
            lane.paused_until = asyncio.get_running_loop().time() + wait.seconds + 0.01
            return _put_back(not_tried, due_at)
        except Exception as error:
            return self._failed(job, error)
        return lambda tx: tx.outbox.finish(job.id)

    def _failed(self, job: Job, error: Exception) -> Callable[[Tx], None]:
        job = replace(job, last_error=error_text(self._core, error))
        gives_up = isinstance(error, RefusedError) or job.attempts == job.most_attempts
        log.warning(
            "hitlId=%s lane=%s attempt=%d failed%s: %s",
            job.request_id,
            job.lane,
            job.attempts,
            " for good" if gives_up else "",
            (job.last_error or "").partition("\n")[0],
            exc_info=not isinstance(error, DeliveryError | UnavailableError),
        )
        return _put_back(job, None if gives_up else clock.now() + back_off(job))


def back_off(job: Job) -> timedelta:
    """1 s, then 2, 4, 8 for a card, or 4, 16, 64 for the rest, whose targets recover slowly."""
    growth = 2 if job.kind is JobKind.CARD else 4
    return timedelta(seconds=min(growth ** min(job.attempts - 1, 10), _LONGEST_BACK_OFF[job.kind]))


def _lease(lane: str, running: tuple[str, ...], tx: Tx) -> Job | None:
    now = clock.now()
    return tx.outbox.lease_next(lane, running, now, now + LEASE)


def _put_back(job: Job, due_at: datetime | None) -> Callable[[Tx], None]:
    return lambda tx: tx.outbox.put_back(job, due_at)
