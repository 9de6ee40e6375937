"""The advisory locks by which replicas agree. Every version must use the same numbers."""

from typing import LiteralString

from sqlalchemy import Connection, func, select, text
from sqlalchemy.exc import OperationalError

from gateway.model.errors import StartupError
from gateway.store.statements import is_postgres

SERVING = 0x5A150_00  # shared by all replicas, and taken whole to change the format or key
MIGRATING = 0x5A150_01
COMMIT_ORDER = 0x5A150_02

# Families of locks, in which a second number names the member.
REPLICAS = 0x5A152
DUTIES = 0x5A153
PRESENT_REPLICAS: LiteralString = """
    SELECT objid::int FROM pg_locks
    WHERE locktype = 'advisory' AND granted AND objsubid = 2 AND classid::int = %s
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""

# A replica that is frozen or cut off for this long loses its locks.
SILENCE_SECONDS = 15


def exclude_replicas(db: Connection, refusal: str) -> None:
    """For a change that no running replica would notice. None can join until it commits."""
    if not is_postgres(db):
        return
    # The session of one that was just stopped takes a moment to end.
    db.execute(text("SET LOCAL lock_timeout = '2s'"))
    try:
        db.execute(select(func.pg_advisory_xact_lock(SERVING)))
    except OperationalError as error:
        if error.connection_invalidated:
            raise
        raise StartupError(refusal) from None
    db.execute(text("SET LOCAL lock_timeout TO DEFAULT"))
