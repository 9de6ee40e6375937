"""How many pending requests each key has.

On PostgreSQL a key's writers queue for its row, each until it has committed. So it is changed with
no wait for the result where that can be done, and then goes to the server together with COMMIT.
"""

from sqlalchemy import Connection, Integer, bindparam, insert, select, text

from gateway.store.prepared import Prepared
from gateway.store.schema import pending_counts
from gateway.store.statements import is_postgres

_MOVE = Prepared(
    text(
        "INSERT INTO pending_counts (owner, pending) VALUES (:owner, :change) ON CONFLICT (owner) "
        "DO UPDATE SET pending = pending_counts.pending + excluded.pending RETURNING pending"
    ).columns(pending=Integer)
)
_OF_OWNER = select(pending_counts).where(pending_counts.c.owner == bindparam("owner"))
_READ = Prepared(_OF_OWNER)
# Copying the row onto itself breaks its key, and the transaction is run again, as for any conflict.
_CONFLICT_IF_OVER = Prepared(
    insert(pending_counts).from_select(
        ["owner", "pending"], _OF_OWNER.where(pending_counts.c.pending > bindparam("most"))
    )
)
_AMPLE_ROOM = 100  # requests


class PendingCounts:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def move(self, owner: str, change: int) -> int:
        """Return the new count."""
        return int(_MOVE.first(self._db, {"owner": owner, "change": change}).pending)

    def add_one(self, owner: str, most: int) -> bool:
        """False if that makes more than `most`."""
        if is_postgres(self._db) and self._count(owner) + _AMPLE_ROOM < most:
            _MOVE.run_soon(self._db, {"owner": owner, "change": +1})
            _CONFLICT_IF_OVER.run_soon(self._db, {"owner": owner, "most": most})
            return True
        return self.move(owner, +1) <= most

    def remove_one(self, owner: str) -> None:
        _MOVE.run_soon(self._db, {"owner": owner, "change": -1})

    def _count(self, owner: str) -> int:
        row = _READ.first(self._db, {"owner": owner})
        return int(row.pending) if row else 0
