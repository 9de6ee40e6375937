"""The few statements that SQLite and PostgreSQL spell differently."""

from sqlalchemy import Connection, Table, func, select
from sqlalchemy.dialects import postgresql, sqlite

Upsertable = sqlite.Insert | postgresql.Insert

_NAMED_LOCKS = 0x5A151
_ORDER_LOCK = select(func.pg_advisory_xact_lock(0x5A150_02))


def is_postgres(db: Connection) -> bool:
    return db.dialect.name == "postgresql"


def keep_commit_order(db: Connection) -> None:
    """Make the serial numbers that this transaction takes from now on become visible in order.

    Otherwise a reader could pass a number whose transaction had not committed yet, and never see
    it. On PostgreSQL that takes a lock, held until commit; SQLite has only one writer.
    """
    if is_postgres(db):
        db.execute(_ORDER_LOCK)


def lock_name(db: Connection, name: str) -> None:
    """Let one transaction at a time work on something that has no row to lock yet."""
    if is_postgres(db):
        db.execute(select(func.pg_advisory_xact_lock(_NAMED_LOCKS, func.hashtext(name))))


def upsertable(db: Connection, table: Table) -> Upsertable:
    """An INSERT that can take ON CONFLICT."""
    return postgresql.insert(table) if is_postgres(db) else sqlite.insert(table)
