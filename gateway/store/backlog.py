"""How much is waiting, for monitoring."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, case, func, select

from gateway.model.jobs import JobKind
from gateway.store.schema import outbox, pending_counts

_IS_OWED = outbox.c.due_at.is_not(None)
_JOBS = select(
    outbox.c.kind,
    func.count(outbox.c.due_at),
    func.count(case((~_IS_OWED, 1))),
    func.min(case((_IS_OWED, outbox.c.created_at))),
).group_by(outbox.c.kind)


@dataclass(frozen=True, slots=True)
class Jobs:
    owed: int = 0
    given_up: int = 0
    oldest_owed: datetime | None = None


class Backlog:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def pending(self) -> int:
        """From the counts kept for each key, so it costs the same however many there are."""
        return int(self._db.scalar(select(func.sum(pending_counts.c.pending))) or 0)

    def jobs(self) -> dict[JobKind, Jobs]:
        rows = self._db.execute(_JOBS)
        found = {kind: Jobs(owed, given_up, oldest) for kind, owed, given_up, oldest in rows}
        return {kind: found.get(kind.value, Jobs()) for kind in JobKind}
