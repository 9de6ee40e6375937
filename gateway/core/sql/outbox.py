"""The outbox: follow-up jobs, kept until they are done. The column `lane` is a job's queue."""

import json
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import (
    BigInteger,
    Connection,
    Row,
    Select,
    bindparam,
    delete,
    exists,
    func,
    insert,
    literal,
    or_,
    select,
    update,
)

from gateway.infra.db.prepared import Prepared
from gateway.infra.db.schema import messages, outbox
from gateway.infra.db.statements import lock_name
from gateway.model.jobs import NO_REQUEST, Job, JobKind, Lease, Priority, bot_of_queue

_INSERT = insert(outbox)
_IS_LEASED = outbox.c.leased_to.is_not(None)
_IS_DUE = (outbox.c.due_at <= bindparam("now")) & ~_IS_LEASED
_IS_MINE = outbox.c.leased_to == bindparam("me")
_IS_THE_JOB = outbox.c.id == bindparam("job_id")
_CALLS_OUT = or_(outbox.c.kind == JobKind.HOOK.value, outbox.c.kind == JobKind.CALLBACK.value)
_FAILING_FOR = Prepared(
    select(outbox)
    .where(outbox.c.request_id == bindparam("id"), _CALLS_OUT, outbox.c.last_error.is_not(None))
    .order_by(outbox.c.seq)
)
_DUE_QUEUES = Prepared(select(outbox.c.lane).where(_IS_DUE).distinct())
_LEASES = Prepared(select(outbox.c.id, outbox.c.lane, outbox.c.leased_to).where(_IS_LEASED))

_other = outbox.alias("other")
_IN_THE_QUEUE = _other.c.lane == bindparam("lane")
_RUNNING = select(func.count()).where(_IN_THE_QUEUE, _other.c.leased_to.is_not(None))
_NEXT_IN_QUEUE = (
    select(outbox, _RUNNING.scalar_subquery().label("running"))
    .where(outbox.c.lane == bindparam("lane"), _IS_DUE)
    .where(~exists().where(_IN_THE_QUEUE, _other.c.pauses_until > bindparam("now")))
    .limit(1)
    .with_for_update(skip_locked=True)
)
_NEXT_PRESSED = _NEXT_IN_QUEUE.where(outbox.c.priority == int(Priority.PRESSED)).order_by(
    outbox.c.seq
)
_OF_THE_FIRST_ASKER = _NEXT_IN_QUEUE.order_by(outbox.c.asker, outbox.c.priority, outbox.c.seq)
_OF_THE_NEXT_ASKER = _OF_THE_FIRST_ASKER.where(outbox.c.asker > bindparam("last_asker"))
_UPDATE = update(outbox).where(_IS_THE_JOB)
_UPDATE_MINE = _UPDATE.where(_IS_MINE)
_DELETE_MINE = delete(outbox).where(_IS_THE_JOB, _IS_MINE)
_NO_LEASE = {"leased": False, "leased_to": None}

_MAY_POST = or_(
    outbox.c.kind == JobKind.REMINDER.value,
    outbox.c.kind == JobKind.COMMENT.value,
    outbox.c.kind == JobKind.PROMPT.value,
    outbox.c.kind == JobKind.REPLY.value,
    (outbox.c.kind == JobKind.CARD.value) & ~exists().where(messages.c.copy_id == outbox.c.target),
)
_POSTS_ELSEWHERE = select(outbox.c.id, outbox.c.lane).where(_IS_LEASED, ~_IS_MINE, _MAY_POST)


class Outbox:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def add(self, job: Job) -> None:
        row = {
            "id": job.id,
            "request_id": job.request_id or None,
            "kind": job.kind.value,
            "target": job.target,
            "lane": job.queue_name,
            "priority": int(job.priority),
            "concurrency": job.concurrency,
            "most_attempts": job.most_attempts,
            "attempts": 0,
            "created_at": job.created_at,
            "due_at": job.created_at,
            "leased": False,
            "body": None if job.body is None else json.dumps(job.body),
            "asker": job.asker,
        }
        self._db.execute(_INSERT, row)

    def has_queued(self, request_id: str, kind: JobKind) -> bool:
        """Whether the request has a job of this kind that is still to be tried."""
        wanted = (outbox.c.request_id == request_id, outbox.c.kind == kind.value)
        queued = select(outbox.c.id).where(*wanted, outbox.c.due_at.is_not(None))
        return self._db.scalar(queued.limit(1)) is not None

    def has_waiting(self, queue_name: str, asker: str, priority: Priority, target: str) -> bool:
        """Whether such a job has yet to start. It is locked, so it starts after this commits."""
        query = select(outbox.c.id).filter_by(
            lane=queue_name, asker=asker, priority=int(priority), target=target
        )
        query = query.where(~_IS_LEASED, outbox.c.due_at.is_not(None)).with_for_update()
        return self._db.scalar(query.limit(1)) is not None

    def lock_waiting(self, request_id: str) -> list[Job]:
        """The request's hook fires and callbacks that are not running, given up or not."""
        waiting = (outbox.c.request_id == request_id, _CALLS_OUT, ~_IS_LEASED)
        query = select(outbox).where(*waiting).order_by(outbox.c.seq).with_for_update()
        return [_job_from(row) for row in self._db.execute(query)]

    def queued_hook_fires(self) -> list[Job]:
        queued = (outbox.c.kind == JobKind.HOOK.value, outbox.c.due_at.is_not(None))
        query = select(outbox).where(*queued).order_by(outbox.c.seq)
        return [_job_from(row) for row in self._db.execute(query)]

    def give_up(self, job_id: str, reason: str) -> bool:
        """Give the job up, whoever has its lease. False if the job has gone."""
        state = {"job_id": job_id, **_NO_LEASE, "due_at": None, "last_error": reason}
        return self._db.execute(_UPDATE, state).rowcount == 1

    def remove(self, job_id: str) -> None:
        self._db.execute(delete(outbox).where(_IS_THE_JOB), {"job_id": job_id})

    def in_queue(self, queue_name: str) -> list[Job]:
        query = select(outbox).where(outbox.c.lane == queue_name).order_by(outbox.c.seq)
        return [_job_from(row) for row in self._db.execute(query)]

    def remove_all(self, jobs: Collection[Job]) -> None:
        self._db.execute(delete(outbox).where(outbox.c.id.in_([job.id for job in jobs])))

    def last_queued_at(self) -> datetime | None:
        query = select(func.max(outbox.c.created_at)).where(outbox.c.due_at.is_not(None))
        last: datetime | None = self._db.scalar(query)
        return last

    def bring_forward(self, step: timedelta, now: datetime) -> None:
        """Move each time that is still to come."""
        milliseconds = literal(step // timedelta(milliseconds=1), BigInteger)
        for column in (outbox.c.created_at, outbox.c.due_at, outbox.c.pauses_until):
            self._db.execute(
                update(outbox).where(column > now).values({column: column - milliseconds})
            )

    def due_queues(self, now: datetime) -> list[str]:
        return [row.lane for row in _DUE_QUEUES.rows(self._db, {"now": now})]

    def lease_next(
        self, queue_name: str, me: int, now: datetime, last_asker: str | None = None
    ) -> Job | None:
        """Lease the queue's next due job, if it may run beside the rest, and count the attempt.

        Askers take turns in the order of their names, starting after `last_asker`.
        """
        lock_name(self._db, f"lane {queue_name}")
        values = {"lane": queue_name, "now": now, "last_asker": last_asker}
        row = None
        for query in _where_to_look(queue_name, last_asker):
            if row := self._db.execute(query, values).first():
                break
        if row is None or row.running >= row.concurrency:
            return None
        job = replace(_job_from(row), attempts=row.attempts + 1)
        lease = {"leased": True, "leased_to": me, "attempts": job.attempts, "pauses_until": None}
        self._db.execute(_UPDATE, {"job_id": job.id, **lease})
        return job

    def leases(self) -> list[Lease]:
        return [Lease(*row) for row in _LEASES.rows(self._db, {})]

    def undo_leases(self, queue_name: str, me: int, running: Collection[str]) -> None:
        """End this replica's leases on the queue's jobs that never started."""
        strays = (
            outbox.c.lane == queue_name,
            outbox.c.leased_to == me,
            outbox.c.id.not_in(running),
        )
        undone = {**_NO_LEASE, "attempts": outbox.c.attempts - 1}
        self._db.execute(update(outbox).where(*strays).values(undone))

    def end_leases(self, replica: int) -> set[str]:
        """End all of a replica's leases, and return the queues of those jobs."""
        ended = update(outbox).where(outbox.c.leased_to == replica).values(_NO_LEASE)
        return set(self._db.scalars(ended.returning(outbox.c.lane)))

    def posts_elsewhere(self, bot: str, me: int) -> set[str]:
        """The jobs in which other replicas may be posting a message for this bot."""
        leased = self._db.execute(_POSTS_ELSEWHERE, {"me": me})
        return {row.id for row in leased if bot_of_queue(row.lane) == bot}

    def finish(self, job_id: str, me: int) -> bool:
        """False, with nothing changed, if the lease is no longer this replica's."""
        return self._db.execute(_DELETE_MINE, {"job_id": job_id, "me": me}).rowcount == 1

    def put_back(self, job: Job, me: int, due_at: datetime | None, *, pause: bool = False) -> bool:
        """End the lease, and store the job's attempts and error. No `due_at` gives it up."""
        state = {**_waiting(job, due_at), "pauses_until": due_at if pause else None}
        return self._db.execute(_UPDATE_MINE, {"me": me, **state}).rowcount == 1

    def failing(self, kinds: Collection[JobKind], most: int | None) -> list[Job]:
        """Jobs that were given up or are waiting to be retried, newest first."""
        wanted = (outbox.c.last_error.is_not(None), outbox.c.kind.in_([k.value for k in kinds]))
        query = select(outbox).where(*wanted).order_by(outbox.c.seq.desc()).limit(most)
        return [_job_from(row) for row in self._db.execute(query)]

    def failing_for(self, request_id: str) -> list[Job]:
        """The request's hook fires and callbacks that were given up or are being retried."""
        return [_job_from(row) for row in _FAILING_FOR.rows(self._db, {"id": request_id})]

    def retry_now(self, job_id: str, now: datetime) -> Job | None:
        """Make a failed job due. One that was given up gets all its attempts again."""
        waiting = (outbox.c.id == job_id, outbox.c.last_error.is_not(None), ~_IS_LEASED)
        row = self._db.execute(select(outbox).where(*waiting).with_for_update()).first()
        if row is None:
            return None
        job = _job_from(row)
        again = replace(job, attempts=0, last_error=None) if job.failed else job
        self._db.execute(_UPDATE, {**_waiting(again, now), "pauses_until": None})
        return job


def _where_to_look(queue_name: str, last_asker: str | None) -> Iterator[Select[*tuple[Any, ...]]]:
    if bot_of_queue(queue_name):
        yield _NEXT_PRESSED
    if last_asker is not None:
        yield _OF_THE_NEXT_ASKER
    yield _OF_THE_FIRST_ASKER


def _waiting(job: Job, due_at: datetime | None) -> dict[str, Any]:
    state = {"attempts": job.attempts, "last_error": job.last_error, "due_at": due_at}
    return {"job_id": job.id, **_NO_LEASE, **state, "unanswered": job.unanswered}


def _job_from(row: Row[*tuple[Any, ...]]) -> Job:
    return Job(
        id=row.id,
        kind=JobKind(row.kind),
        target=row.target,
        queue_name=row.lane,
        request_id=row.request_id or NO_REQUEST,
        created_at=row.created_at,
        body=json.loads(row.body) if row.body else None,
        priority=row.priority,
        concurrency=row.concurrency,
        most_attempts=row.most_attempts,
        attempts=row.attempts,
        failed=row.due_at is None,
        last_error=row.last_error,
        asker=row.asker,
        unanswered=row.unanswered,
    )
