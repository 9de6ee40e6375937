"""How much is waiting, and what each running gateway says of its config."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Generic, TypeVar

from sqlalchemy import Connection, case, delete, func, literal_column, select

from gateway.core.sql.deliveries import IS_LIVE
from gateway.features.monitoring.model import ConfigReport
from gateway.features.queue.askers import filter_for_owner
from gateway.infra.db.facts import Facts
from gateway.infra.db.schema import copies, facts, outbox, pending_counts, requests
from gateway.infra.db.statements import PRESENT_REPLICAS, REPLICAS, is_postgres
from gateway.model.chats import Chat
from gateway.model.jobs import JobKind
from gateway.model.json_model import JsonModel

Report = TypeVar("Report", bound=JsonModel)

_IS_QUEUED = outbox.c.due_at.is_not(None)
_JOBS = select(
    outbox.c.kind,
    func.count(outbox.c.due_at),
    func.count(case((~_IS_QUEUED, 1))),
    func.min(case((_IS_QUEUED, outbox.c.created_at))),
).group_by(outbox.c.kind)
_BY_CHAT_AND_ASKER = (
    copies.c.bot,
    copies.c.chat,
    requests.c.owner,
    copies.c.summary_id.is_not(None),
)
_WAITING_CARDS = (
    select(*_BY_CHAT_AND_ASKER, func.count(), func.min(requests.c.created_at))
    .select_from(copies.join(requests))
    .where(copies.c.state == literal_column("'queued'"), IS_LIVE)  # spelt as in its partial index
    .group_by(*_BY_CHAT_AND_ASKER)
    .order_by(func.count().desc())
)
_LONG_WAIT = timedelta(minutes=1)


@dataclass(frozen=True, slots=True)
class JobCounts:
    queued: int = 0
    given_up: int = 0
    oldest_queued: datetime | None = None


@dataclass(frozen=True, slots=True)
class WaitingCards:
    """One asker's open cards that have yet to be posted in one chat."""

    chat: Chat
    asker: str
    is_folded: bool
    cards: int
    oldest: datetime  # when its request was asked

    @property
    def asked_by(self) -> str:
        return filter_for_owner(self.asker)


class Backlog:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def pending(self) -> int:
        """From the counts kept for each key, so it costs the same however many there are."""
        return int(self._db.scalar(select(func.sum(pending_counts.c.pending))) or 0)

    def cards(self) -> list[WaitingCards]:
        """The largest come first."""
        return [
            WaitingCards(Chat(bot, chat), asker, is_folded, count, oldest)
            for bot, chat, asker, is_folded, count, oldest in self._db.execute(_WAITING_CARDS)
        ]

    def of_chats(self, now: datetime) -> list[WaitingCards]:
        """What is more than the moment that any card takes."""
        return [it for it in self.cards() if it.is_folded or now - it.oldest > _LONG_WAIT]

    def jobs(self) -> dict[JobKind, JobCounts]:
        rows = self._db.execute(_JOBS)
        found = {
            kind: JobCounts(queued, given_up, oldest) for kind, queued, given_up, oldest in rows
        }
        return {kind: found.get(kind.value, JobCounts()) for kind in JobKind}


class ReplicaReports(Generic[Report]):
    """What each running gateway says of one topic."""

    def __init__(self, db: Connection, topic: str, shape: type[Report]) -> None:
        self._db, self._shape = db, shape
        self._prefix = f"{topic} of replica "
        self._is_one = facts.c.name.startswith(self._prefix)

    def set(self, replica: int, report: Report) -> None:
        """The reports of gateways that have stopped are deleted."""
        self._db.execute(delete(facts).where(self._is_one, facts.c.name.not_in(self._present())))
        Facts(self._db).set(f"{self._prefix}{replica}", report.model_dump_json())

    def of_running_gateways(self) -> list[Report]:
        """On SQLite it is the report of the last one to start."""
        wanted = facts.c.name.in_(self._present()) if is_postgres(self._db) else self._is_one
        stored = self._db.scalars(select(facts.c.value).where(wanted))
        return [self._shape.from_stored(report) for report in stored]

    def _present(self) -> list[str]:
        """The names of the replicas' reports. SQLite has no replicas."""
        if not is_postgres(self._db):
            return []
        replicas = self._db.exec_driver_sql(PRESENT_REPLICAS, (REPLICAS,)).scalars()
        return [f"{self._prefix}{replica}" for replica in replicas]


class ConfigReports(ReplicaReports[ConfigReport]):
    def __init__(self, db: Connection) -> None:
        super().__init__(db, "config", ConfigReport)

    def of_running_gateways(self) -> list[ConfigReport]:
        return sorted(super().of_running_gateways(), key=lambda report: report.gateway)
