"""The few statements that SQLite and PostgreSQL spell differently, and PostgreSQL's lock ids."""

from typing import LiteralString

from sqlalchemy import ColumnElement, Connection, Table, Text, cast, func, select, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import OperationalError

from gateway.model.errors import StartupError

SERVING = 0x5A150_00  # shared by all replicas, and taken whole to change the format or key
MIGRATING = 0x5A150_01
COMMIT_ORDER = 0x5A150_02

# Families of locks, in which a second number names the member.
_NAMED_LOCKS = 0x5A151
REPLICAS = 0x5A152
LEADERS = 0x5A153

PRESENT_REPLICAS: LiteralString = """
    SELECT objid::int FROM pg_locks
    WHERE locktype = 'advisory' AND granted AND objsubid = 2 AND classid::int = %s
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""

# A replica that is frozen or cut off for this long loses its locks.
SILENCE_SECONDS = 15


def is_postgres(db: Connection) -> bool:
    return db.dialect.name == "postgresql"


def lock_name(db: Connection, name: str) -> None:
    """Let one transaction at a time work on something that has no row to lock yet."""
    if is_postgres(db):
        db.execute(select(func.pg_advisory_xact_lock(_NAMED_LOCKS, func.hashtext(name))))


def upsertable(db: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that can take ON CONFLICT."""
    return postgresql.insert(table) if is_postgres(db) else sqlite.insert(table)


def json_text(db: Connection, document: ColumnElement[str], *path: str) -> ColumnElement[str]:
    """One value from a column of JSON. A true, or a list, is spelt in each database's own way."""
    if not is_postgres(db):
        return func.json_extract(document, ".".join(("$", *path)), type_=Text)
    # PostgreSQL reads no part of a document that has a NUL anywhere.
    readable = cast(func.replace(document, r"\u0000", r"\ufffd"), postgresql.JSON)
    return func.json_extract_path_text(readable, *path, type_=Text)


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
