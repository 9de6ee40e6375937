"""The outbox: follow-up work, kept until it is done."""

import json
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, insert, select, update

from gateway.model.jobs import Job, JobKind
from gateway.store.schema import outbox

_INSERT = insert(outbox)
_IS_DUE = outbox.c.due_at <= bindparam("now")
_IS_THE_JOB = outbox.c.id == bindparam("job_id")
_DUE_LANES = select(outbox.c.lane).where(_IS_DUE).distinct()
_NEXT_IN_LANE = (
    select(outbox)
    .where(outbox.c.lane == bindparam("lane"), _IS_DUE)
    .where(outbox.c.id.not_in(bindparam("running", expanding=True)))
    .order_by(outbox.c.priority, outbox.c.seq)
    .limit(1)
    .with_for_update(skip_locked=True)
)
_UPDATE = update(outbox).where(_IS_THE_JOB)
_DELETE = delete(outbox).where(_IS_THE_JOB)


class Outbox:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def add(self, job: Job) -> None:
        row = {
            "id": job.id,
            "request_id": job.request_id,
            "kind": job.kind.value,
            "target": job.target,
            "lane": job.lane,
            "priority": int(job.priority),
            "concurrency": job.concurrency,
            "most_attempts": job.most_attempts,
            "attempts": 0,
            "created_at": job.created_at,
            "due_at": job.created_at,
            "leased": False,
            "body": None if job.body is None else json.dumps(job.body),
        }
        self._db.execute(_INSERT, row)

    def owes(self, request_id: str, kind: JobKind) -> bool:
        """Whether such a job is still to be tried."""
        wanted = (outbox.c.request_id == request_id, outbox.c.kind == kind.value)
        owed = select(outbox.c.id).where(*wanted, outbox.c.due_at.is_not(None))
        return self._db.scalar(owed.limit(1)) is not None

    def due_lanes(self, now: datetime) -> list[str]:
        return list(self._db.scalars(_DUE_LANES, {"now": now}))

    def lease_next(
        self, lane: str, running: Collection[str], now: datetime, until: datetime
    ) -> Job | None:
        """Take the lane's next due job, if it may run beside these, and count the attempt."""
        params = {"lane": lane, "now": now, "running": list(running)}
        row = self._db.execute(_NEXT_IN_LANE, params).first()
        if row is None or len(running) >= row.concurrency:
            return None
        job = replace(_job_from(row), attempts=row.attempts + 1)
        lease = {"leased": True, "due_at": until, "attempts": job.attempts}
        self._db.execute(_UPDATE, {"job_id": job.id, **lease})
        return job

    def renew(self, job_ids: Collection[str], until: datetime) -> None:
        held = (outbox.c.id.in_(job_ids), outbox.c.leased)
        self._db.execute(update(outbox).where(*held).values(due_at=until))

    def end_leases(self, now: datetime) -> None:
        self._db.execute(update(outbox).where(outbox.c.leased).values(leased=False, due_at=now))

    def finish(self, job_id: str) -> None:
        self._db.execute(_DELETE, {"job_id": job_id})

    def put_back(self, job: Job, due_at: datetime | None) -> None:
        """End the job's lease, with its attempts and error as given. No `due_at` gives it up."""
        state = {"attempts": job.attempts, "last_error": job.last_error, "due_at": due_at}
        self._db.execute(_UPDATE, {"job_id": job.id, "leased": False, **state})

    def failing(self, kinds: Collection[JobKind], most: int | None) -> list[Job]:
        """Jobs that were given up or are waiting to be retried, newest first."""
        wanted = (outbox.c.last_error.is_not(None), outbox.c.kind.in_([k.value for k in kinds]))
        query = select(outbox).where(*wanted).order_by(outbox.c.seq.desc()).limit(most)
        return [_job_from(row) for row in self._db.execute(query)]

    def retry_now(self, job_id: str, now: datetime) -> Job | None:
        """Start a failed job again; one that was given up gets all its attempts anew."""
        waiting = (outbox.c.id == job_id, outbox.c.last_error.is_not(None), ~outbox.c.leased)
        row = self._db.execute(select(outbox).where(*waiting).with_for_update()).first()
        if row is None:
            return None
        job = _job_from(row)
        self.put_back(replace(job, attempts=0, last_error=None) if job.failed else job, now)
        return job


def _job_from(row: Row[*tuple[Any, ...]]) -> Job:
    return Job(
        id=row.id,
        kind=JobKind(row.kind),
        target=row.target,
        lane=row.lane,
        request_id=row.request_id,
        created_at=row.created_at,
        body=json.loads(row.body) if row.body else None,
        priority=row.priority,
        concurrency=row.concurrency,
        most_attempts=row.most_attempts,
        attempts=row.attempts,
        failed=row.due_at is None,
        last_error=row.last_error,
    )
