"""Opening the database that the config names."""

from gateway.model.settings import Config
from gateway.store.base import Accept, Store
from gateway.store.postgres import PostgresStore
from gateway.store.sqlite import SqliteStore

SQLITE_FILE = "sayso.db"


def open_store(config: Config, *, serving: bool, accept: Accept | None = None) -> Store:
    """Open it and migrate it. Only one process may be `serving` a SQLite file."""
    if config.database:
        return PostgresStore(config.database, accept)
    return SqliteStore(config.data_dir / SQLITE_FILE, serving=serving, accept=accept)
