"""Sessions and runs. Each belongs to the key that made it, so two keys may use one name."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import Connection, select, union

from gateway.core.sql.requests import SELECT_REQUESTS, request_from
from gateway.infra.db.schema import agents, ended_runs, grants, requests, run_starters
from gateway.infra.db.statements import lock_name, upsertable
from gateway.model.capabilities import RUN
from gateway.model.requests import Request


class Runs:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def lock(self, key: str, run_id: str) -> None:
        """Keep the run from ending while a grant is made for it."""
        lock_name(self._db, f"run {key} {run_id}")

    def has_ended(self, key: str, run_id: str) -> bool:
        is_the_run = (ended_runs.c.key == key, ended_runs.c.id == run_id)
        return self._db.scalar(select(ended_runs.c.id).where(*is_the_run)) is not None

    def end(self, key: str, run_id: str, now: datetime) -> None:
        ending = upsertable(self._db, ended_runs).values(key=key, id=run_id, at=now)
        self._db.execute(ending.on_conflict_do_nothing())

    def add_starters(self, key: str, run_id: str, supervisors: Iterable[str]) -> None:
        for supervisor in supervisors:
            row = {"owner": key, "run_id": run_id, "supervisor": supervisor}
            adding = upsertable(self._db, run_starters).values(row)
            self._db.execute(adding.on_conflict_do_nothing())

    def starters(self, key: str, run_id: str) -> tuple[str, ...]:
        """The supervisors that started it."""
        is_the_run = (run_starters.c.owner == key, run_starters.c.run_id == run_id)
        return tuple(self._db.scalars(select(run_starters.c.supervisor).where(*is_the_run)))

    def lock_pending(self, key: str, run_id: str) -> list[Request]:
        wanted = (requests.c.run_id == run_id, requests.c.owner == key, requests.c.pending)
        query = SELECT_REQUESTS.where(*wanted).order_by(requests.c.seq)
        rows = self._db.execute(query.with_for_update(key_share=True))
        return [request_from(row) for row in rows]

    def key_of_agent(self, agent_id: str) -> str | None:
        owner: str | None = self._db.scalar(select(agents.c.owner).where(agents.c.id == agent_id))
        return owner

    def keys_using(self, subject_type: str, name: str) -> list[str]:
        """The keys that have a session, or a run, of this name."""
        column = "run_id" if subject_type == RUN else "session_id"
        users = union(
            select(agents.c.owner).where(agents.c[column] == name),
            select(requests.c.owner).where(requests.c[column] == name),
            select(grants.c.key).where(grants.c.subject == f"{subject_type}:{name}"),
        )
        return sorted(self._db.scalars(users))
