"""Which supervisors started each run. A run belongs to the key that made it."""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from gateway.store.schema import run_starters
from gateway.store.statements import upsertable


class RunStarters:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def add(self, owner: str, run_id: str, supervisors: Iterable[str]) -> None:
        for supervisor in supervisors:
            row = {"owner": owner, "run_id": run_id, "supervisor": supervisor}
            self._db.execute(
                upsertable(self._db, run_starters).values(row).on_conflict_do_nothing()
            )

    def of_run(self, owner: str, run_id: str) -> tuple[str, ...]:
        is_run = (run_starters.c.owner == owner, run_starters.c.run_id == run_id)
        return tuple(self._db.scalars(select(run_starters.c.supervisor).where(*is_run)))
