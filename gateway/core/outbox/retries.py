"""Recording how a job went and, if it failed, its error and when it is tried again."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import count
from typing import TypeVar

from gateway.core import posting
from gateway.core.context import AppContext
from gateway.core.signals import POSTS
from gateway.core.transaction import Transaction
from gateway.infra.text.escaping import prose, shorten
from gateway.model import clock
from gateway.model.errors import NotFoundError, UnavailableError
from gateway.model.events import StepType
from gateway.model.jobs import CARD_JOBS, Job, JobKind
from gateway.ports.failures import DeliveryError, RefusedError, UnansweredError

log = logging.getLogger(__name__)

T = TypeVar("T")

_DB_RETRY_SECONDS = 0.5
_LONGEST_ERROR = 10_000
_SECONDS_AFTER_NO_ANSWER = (30, 120, 480, 1800)
# A person is waiting for a card, so it is tried again soon after even a long outage.
_LONGEST_BACK_OFF_SECONDS = {
    JobKind.CARD: 30,
    JobKind.REMINDER: 30,
    JobKind.COMMENT: 30,
    JobKind.PROMPT: 30,
    JobKind.SUMMARY: 30,
    JobKind.CLEANUP: 30,
    JobKind.HOOK: 3600,
    JobKind.CALLBACK: 600,
    JobKind.QUESTION: 30,
    JobKind.ADMISSION: 60,
    JobKind.ABANDONMENT: 60,
    JobKind.NOTICE: 60,
    JobKind.TURN: 60,
    JobKind.REPLY: 30,
    JobKind.PASTE: 30,
}


@dataclass(frozen=True, slots=True)
class Unfinished:
    """A job that stays in the outbox after an attempt."""

    job: Job
    due_at: datetime | None  # None gives it up
    pauses_queue: bool = False


def after_failure(ctx: AppContext, job: Job, error: Exception) -> Unfinished:
    """Log the error, and decide whether and when the job is tried again."""
    reason = error_text(ctx, error)
    gives_up = isinstance(error, RefusedError) or job.attempts == job.most_attempts
    fields = {"hitlId": job.request_id, "lane": job.queue_name, "attempt": job.attempts}
    log.warning(
        "failed%s: %s",
        " for good" if gives_up else "",
        reason.partition("\n")[0],
        extra={"fields": fields},
        exc_info=not isinstance(error, DeliveryError | UnavailableError),
    )
    failed = replace(job, last_error=reason)
    if gives_up:
        return Unfinished(failed, None)
    if isinstance(error, UnansweredError):
        failed = replace(failed, unanswered=job.unanswered + 1)
        return Unfinished(failed, clock.now() + _back_off_from_silence(failed))
    asked = timedelta(seconds=error.retry_after if isinstance(error, DeliveryError) else 0)
    return Unfinished(failed, clock.now() + max(asked, _back_off(job)), pauses_queue=bool(asked))


def error_text(ctx: AppContext, error: Exception) -> str:
    """An error as it may be stored and shown."""
    if isinstance(error, UnavailableError):
        return error.message
    text = str(error) if isinstance(error, DeliveryError) else f"{type(error).__name__}: {error}"
    return shorten(prose(ctx.redactor.text(text)), _LONGEST_ERROR)


def _back_off(job: Job) -> timedelta:
    """1 s, then 2, 4, 8 for a card, or 4, 16, 64 for the rest, whose targets recover slowly."""
    growth = 2 if job.kind is JobKind.CARD else 4
    seconds = growth ** min(job.attempts - 1, 10)
    return timedelta(seconds=min(seconds, _LONGEST_BACK_OFF_SECONDS[job.kind]))


def _back_off_from_silence(job: Job) -> timedelta:
    """Each further post may be one more duplicate, so they soon become rare."""
    waits = _SECONDS_AFTER_NO_ANSWER
    return timedelta(seconds=waits[min(job.unanswered, len(waits)) - 1])


def record_attempt(job: Job, unfinished: Unfinished | None, me: int, txn: Transaction) -> None:
    """End this replica's lease on the job, and delete the job if it is finished."""
    outbox = txn.outbox
    if unfinished is None:
        was_mine = outbox.finish(job.id, me)
    else:
        was_mine = outbox.put_back(
            unfinished.job, me, unfinished.due_at, pause=unfinished.pauses_queue
        )
    if job.kind in CARD_JOBS:
        txn.topics.add(POSTS)
    if job.kind is JobKind.CARD and not was_mine:
        _draw_again(txn, job)
    if job.kind in (JobKind.HOOK, JobKind.CALLBACK) and was_mine:
        _show_outcome(txn, job, unfinished)


def _show_outcome(txn: Transaction, job: Job, unfinished: Unfinished | None) -> None:
    was_failing = job.last_error is not None
    is_failing = unfinished is not None and unfinished.job.last_error is not None
    if unfinished and unfinished.due_at is None:
        note_given_up(txn, job)
    elif is_failing != was_failing:
        redraw_failures(txn, job)


def _draw_again(txn: Transaction, job: Job) -> None:
    """Another replica took the job over, so our edit may have overwritten a newer one."""
    if messages := txn.messages.of_delivery(job.target):
        for posted in messages:
            txn.messages.save(replace(posted, shows=None))
        txn.enqueue_again(job)


def note_given_up(txn: Transaction, job: Job) -> None:
    if request := txn.requests.get(job.request_id):
        txn.note(request, StepType.GIVEN_UP, None, **job.step_detail)
    redraw_failures(txn, job)


def redraw_failures(txn: Transaction, job: Job) -> None:
    """A closed request's cards say which of its hooks and callbacks are failing."""
    # It takes no lock, as the job's row is locked already and a request's lock comes first.
    request = txn.requests.get(job.request_id)
    if request and not request.pending:
        posting.redraw_all(txn, request)


async def retry_while_db_down(record: Callable[[], Awaitable[T]]) -> T:
    """Record work that has been done, however long the database is away.

    Giving up would mean doing the work again: a second card, or a hook that fires twice.
    """
    tries = count()
    while True:
        try:
            return await record()
        except UnavailableError as error:
            if next(tries) == 0:
                log.warning("Finished work is waiting to be recorded. %s", error)
        await asyncio.sleep(_DB_RETRY_SECONDS)


async def failing_jobs(
    ctx: AppContext, kinds: Collection[JobKind] = tuple(JobKind), most: int | None = 200
) -> list[Job]:
    return await ctx.read(lambda tables: tables.outbox.failing(kinds, most))


async def replay_job(ctx: AppContext, job_id: str) -> Job:
    """Run a failed job again. It keeps its delivery id, so its target can recognise a repeat."""

    def replay(txn: Transaction) -> Job:
        job = txn.outbox.retry_now(job_id, txn.now)
        if job is None:
            raise NotFoundError(
                f"No failed delivery {job_id!r} is waiting. It may be running again, or done. "
                "`sayso hooks failed` lists the hooks that are."
            )
        txn.queue_names.add(job.queue_name)
        if job.kind is JobKind.HOOK:
            redraw_failures(txn, job)
        return job

    return await ctx.write(replay)
