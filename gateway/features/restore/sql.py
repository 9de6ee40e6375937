"""The mark that a SQLite file is a backup, and what in a restored database is still in force."""

from sqlalchemy import Connection, delete, func, select, text

from gateway.infra.db.backup import BACKUP_MARK
from gateway.infra.db.schema import agents, grants, requests, sign_ins
from gateway.infra.db.statements import is_postgres
from gateway.model.requests import CLAIMABLE_KIND, Status
from gateway.model.responses import Verdict


class Restored:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def is_backup(self) -> bool:
        if is_postgres(self._db):
            return False
        return bool(self._db.scalar(text("PRAGMA user_version")) == BACKUP_MARK)

    def clear_mark(self) -> None:
        if not is_postgres(self._db):
            self._db.execute(text("PRAGMA user_version = 0"))

    def unclaimed_approvals(self) -> list[str]:
        """The last to be approved comes first."""
        query = select(requests.c.id).where(
            requests.c.kind == CLAIMABLE_KIND,
            requests.c.closure.contains(f'"verdict":"{Verdict.APPROVED.value}"'),
            ~func.coalesce(requests.c.sequel, "").contains('"claim":'),
        )
        return list(self._db.scalars(query.order_by(requests.c.decided_at.desc())))

    def pending(self) -> list[str]:
        query = select(requests.c.id).where(requests.c.status == Status.PENDING.value)
        return list(self._db.scalars(query.order_by(requests.c.seq)))

    def grants(self) -> list[str]:
        """Spent and expired ones too, as they could be extended."""
        return list(self._db.scalars(select(grants.c.id).where(grants.c.stopped.is_(None))))

    def agents(self) -> list[str]:
        """Those that hold a token."""
        return list(self._db.scalars(select(agents.c.id).where(agents.c.token_hash.is_not(None))))

    def end_logins(self) -> None:
        self._db.execute(delete(sign_ins))
