"""The few statements that SQLite and PostgreSQL spell differently."""

from sqlalchemy import Connection, Table
from sqlalchemy.dialects import postgresql, sqlite

Upsertable = sqlite.Insert | postgresql.Insert


def is_postgres(db: Connection) -> bool:
    return db.dialect.name == "postgresql"


def upsertable(db: Connection, table: Table) -> Upsertable:
    """An INSERT that can take ON CONFLICT."""
    return postgresql.insert(table) if is_postgres(db) else sqlite.insert(table)
