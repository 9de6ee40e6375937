"""Running the outbox. Askers take turns in each queue, and no queue holds up another."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Collection, Coroutine, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial
from typing import Any

from gateway.core.context import AppContext
from gateway.core.outbox.retries import (
    Unfinished,
    after_failure,
    record_attempt,
    retry_while_db_down,
)
from gateway.model import clock
from gateway.model.errors import UnavailableError
from gateway.model.jobs import Job, JobKind, Lease, Priority, bot_of_queue, hook_of_queue
from gateway.ports.failures import MoreToSendError, NotNowError

log = logging.getLogger(__name__)

Handler = Callable[[Job], Awaitable[None]]

_GRACE_SECONDS = 3
_CLOCKS_MAY_DIFFER = timedelta(seconds=5)  # those of replicas
_INTERRUPTED = "The gateway stopped during the last attempt, which may or may not have finished."

# A new bot or hook reaches the replicas one by one, and one that lacks it would give its jobs up.
_LEFT_TO_OTHERS_SECONDS = 300


@dataclass
class _Queue:
    name: str
    woken: asyncio.Event = field(default_factory=asyncio.Event)
    running: set[str] = field(default_factory=set)
    paused_until: float = 0
    has_stray_lease: bool = False  # we may hold a lease whose commit was never confirmed to us
    last_asker: str | None = None  # who had the last turn. Forgetting it costs one round at most


class OutboxWorker:
    """Every replica has one. A lease lasts until its job's attempt ends or its replica has gone."""

    def __init__(
        self, ctx: AppContext, handlers: Mapping[JobKind, Handler], bots: Collection[str]
    ) -> None:
        self._ctx = ctx
        self._replicas = ctx.store.replicas
        self._handlers = handlers
        self._ownership = _QueueOwnership(ctx, bots)
        self._queues: dict[str, _Queue] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._stopping = asyncio.Event()

    async def start(self) -> None:
        self._ctx.signals.wake_queue = self.wake
        await self.recover_leases()
        newest = await self._ctx.read(lambda tables: tables.outbox.last_queued_at())
        if newest and (ahead := newest - clock.now()) > _CLOCKS_MAY_DIFFER:
            await self.follow_clock_back(ahead)  # it was set back while we were stopped
        await self.wake_due()

    async def stop(self, grace_seconds: float = _GRACE_SECONDS) -> None:
        """Start no more jobs, and wait this long for those that run. The rest stay queued."""
        self._stopping.set()
        self._replicas.resign()
        for queue in self._queues.values():
            queue.woken.set()
        with suppress(TimeoutError):
            async with asyncio.timeout(grace_seconds):
                while self._tasks:
                    await asyncio.wait(self._tasks)
        if cut_off := list(self._tasks):
            for task in cut_off:
                task.cancel()
            await asyncio.wait(cut_off)
            with suppress(UnavailableError):  # then the others end them once we have gone
                await self._end_leases(self._replicas.me)

    def wake(self, name: str) -> None:
        if self._runs_here(name):
            self._wake_queue(name)

    async def wake_due(self) -> None:
        """Pick up retries, and work that another process has left."""
        due = await self._ctx.read(
            lambda tables: tables.outbox.due_queues(clock.now()), by_key=True
        )
        self._ownership.note_due(due)
        for name in due:
            self.wake(name)

    async def recover_leases(self) -> None:
        """Free the jobs of replicas that have gone, and pick up any that we lost track of."""
        for lease in await self._ctx.read(lambda tables: tables.outbox.leases(), by_key=True):
            if self._replicas.has_gone(lease.replica):
                await self._end_leases(lease.replica)
            elif lease.replica == self._replicas.me and not self._is_running(lease):
                self._wake_queue(lease.queue_name).has_stray_lease = True

    async def follow_clock_back(self, step: timedelta) -> None:
        """A job's wait is a length of time, so it must not grow when the clock is set back."""
        move = partial(self._ctx.write, lambda txn: txn.outbox.bring_forward(step, txn.now))
        await retry_while_db_down(move)

    def _is_running(self, lease: Lease) -> bool:
        queue = self._queues.get(lease.queue_name)
        return queue is not None and lease.job_id in queue.running

    async def _end_leases(self, replica: int) -> None:
        await self._ctx.write(lambda txn: txn.queue_names.update(txn.outbox.end_leases(replica)))

    def _runs_here(self, queue_name: str) -> bool:
        return not self._stopping.is_set() and self._ownership.covers(queue_name)

    def _wake_queue(self, name: str) -> _Queue:
        if name not in self._queues:
            self._queues[name] = _Queue(name)
            self._spawn(self._drain(self._queues[name]))
        self._queues[name].woken.set()
        return self._queues[name]

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _drain(self, queue: _Queue) -> None:
        while queue.woken.is_set() or queue.running:
            await queue.woken.wait()
            await self._wait_out_pause(queue)
            queue.woken.clear()
            try:
                await self._start_next(queue)
            except Exception as error:  # the sweep wakes the queue again
                log.warning(
                    "could not take work: %s", error, extra={"fields": {"lane": queue.name}}
                )
        del self._queues[queue.name]

    async def _wait_out_pause(self, queue: _Queue) -> None:
        if queue.paused_until > asyncio.get_running_loop().time():
            with suppress(TimeoutError):
                async with asyncio.timeout_at(queue.paused_until):
                    await self._stopping.wait()

    async def _start_next(self, queue: _Queue) -> None:
        me, running = self._replicas.me, tuple(queue.running)
        if queue.has_stray_lease:
            queue.has_stray_lease = False
            await self._ctx.write(lambda txn: txn.outbox.undo_leases(queue.name, me, running))
        if not self._runs_here(queue.name):
            return
        job = await self._ctx.write(
            lambda txn: txn.outbox.lease_next(queue.name, me, clock.now(), queue.last_asker)
        )
        # A job that is still running is leased again if the others took us for dead meanwhile.
        if job is None or job.id in queue.running:
            return
        queue.running.add(job.id)
        self._spawn(self._run(queue, job))
        if len(queue.running) < job.concurrency:
            queue.woken.set()

    async def _run(self, queue: _Queue, job: Job) -> None:
        try:
            unfinished = await self._attempt(queue, job)
            record = partial(record_attempt, job, unfinished, self._replicas.me)
            await retry_while_db_down(partial(self._ctx.write, record))
        finally:
            queue.running.remove(job.id)
            queue.woken.set()

    async def _attempt(self, queue: _Queue, job: Job) -> Unfinished | None:
        not_tried = replace(job, attempts=job.attempts - 1)
        if job.most_attempts is not None and job.attempts > job.most_attempts:
            return Unfinished(replace(not_tried, last_error=_INTERRUPTED), None)
        last_asker = queue.last_asker
        if job.priority != Priority.PRESSED:
            queue.last_asker = job.asker
        try:
            await self._handlers[job.kind](job)
        except MoreToSendError:
            return Unfinished(not_tried, clock.now())
        except NotNowError as wait:
            queue.last_asker = last_asker  # nothing was sent, so it was no turn
            due_at = clock.now() + timedelta(seconds=wait.seconds)
            queue.paused_until = asyncio.get_running_loop().time() + wait.seconds + 0.01
            return Unfinished(not_tried, due_at, pauses_queue=True)
        except Exception as error:
            return after_failure(self._ctx, job, error)
        return None


class _QueueOwnership:
    """Which queues this replica runs."""

    def __init__(self, ctx: AppContext, bots: Collection[str]) -> None:
        self._ctx = ctx
        self._replicas = ctx.store.replicas
        self._bots = bots
        self._waiting_since: dict[str, float] = {}

    def covers(self, queue_name: str) -> bool:
        if self._replicas.problem:
            return False  # we look dead to the others, who would run our jobs again
        if bot := bot_of_queue(queue_name):
            if bot in self._bots:
                return self._replicas.leads(bot)
            return self._is_unclaimed(queue_name)
        if hook := hook_of_queue(queue_name):
            return self._ctx.hooks().has(hook) or self._is_unclaimed(queue_name)
        return True

    def note_due(self, queue_names: Collection[str]) -> None:
        """Stop timing the queues that are no longer due, as some replica has run them."""
        self._waiting_since = {
            queue_name: at
            for queue_name, at in self._waiting_since.items()
            if queue_name in queue_names
        }

    def _is_unclaimed(self, queue_name: str) -> bool:
        waited = time.monotonic() - self._waiting_since.setdefault(queue_name, time.monotonic())
        return self._replicas.count == 1 or waited > _LEFT_TO_OTHERS_SECONDS
