"""The few statements that SQLite and PostgreSQL spell differently."""

from sqlalchemy import Connection, Table, func, select
from sqlalchemy.dialects import postgresql, sqlite

Upsertable = sqlite.Insert | postgresql.Insert

_NAMED_LOCKS = 0x5A151


def is_postgres(db: Connection) -> bool:
    return db.dialect.name == "postgresql"


def lock_name(db: Connection, name: str) -> None:
    """Let one transaction at a time work on something that has no row to lock yet."""
    if is_postgres(db):
        db.execute(select(func.pg_advisory_xact_lock(_NAMED_LOCKS, func.hashtext(name))))


def upsertable(db: Connection, table: Table) -> Upsertable:
    """An INSERT that can take ON CONFLICT."""
    return postgresql.insert(table) if is_postgres(db) else sqlite.insert(table)
