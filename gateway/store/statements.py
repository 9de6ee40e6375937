"""The few statements that SQLite and PostgreSQL spell differently."""

from sqlalchemy import Connection, Table, func, select
from sqlalchemy.dialects import postgresql, sqlite

Upsertable = sqlite.Insert | postgresql.Insert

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


def upsertable(db: Connection, table: Table) -> Upsertable:
    """An INSERT that can take ON CONFLICT."""
    return postgresql.insert(table) if is_postgres(db) else sqlite.insert(table)
