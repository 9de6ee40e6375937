"""Opening the database that the config names: to use it, or to inspect it with no change."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, Engine, NullPool, create_engine, text
from sqlalchemy.exc import DBAPIError

from gateway.infra.db.base import Accept, Store, cause_of
from gateway.infra.db.migrate import format_of
from gateway.infra.db.pooler import refuse_shared_sessions
from gateway.infra.db.postgres import PostgresStore, engine_for
from gateway.infra.db.sqlite import SqliteStore, check_sqlite_version, is_being_served
from gateway.infra.db.statements import PRESENT_REPLICAS, REPLICAS, is_postgres
from gateway.model.errors import StartupError
from gateway.model.settings import Config

SQLITE_FILE = "sayso.db"

_CHECK_THE_FILE = "Check that this user can read it. If it is damaged, restore a backup."
_CHECK_THE_URL = "Check that PostgreSQL is running, and the host, user and password in `database`."


@dataclass(frozen=True)
class Inspection:
    where: str
    format: str | None = None  # None until a gateway has first started
    is_served: bool = False  # by a gateway that is running now, on whatever machine
    db: Connection | None = None


def open_store(config: Config, *, serving: bool, accept: Accept | None = None) -> Store:
    """Open it and migrate it. Only one process may be `serving` a SQLite file."""
    if config.database:
        return PostgresStore(config.database, accept)
    return SqliteStore(config.data_dir / SQLITE_FILE, serving=serving, accept=accept)


@contextmanager
def inspecting(config: Config) -> Iterator[Inspection]:
    """Raises `StartupError` if it cannot be read, then or within the block."""
    if config.database:
        with _inspecting_postgres(config.database) as inspection:
            yield inspection
    else:
        with _inspecting_sqlite(config.data_dir / SQLITE_FILE) as inspection:
            yield inspection


def check_intact(found: Inspection) -> None:
    """Raise `StartupError` for a damaged SQLite file. It reads all of the file."""
    if found.db is None or is_postgres(found.db):
        return
    if str(found.db.scalar(text("PRAGMA quick_check(1)"))) != "ok":
        raise StartupError(f"{found.where} is damaged. Stop the gateway, and restore a backup.")


@contextmanager
def _inspecting_postgres(url: str) -> Iterator[Inspection]:
    engine = engine_for(url)
    where = str(engine.url.set(drivername="postgresql", query={}))
    with _connected(engine, where, _CHECK_THE_URL) as db:
        refuse_shared_sessions(engine)
        db.execute(text("SET TRANSACTION READ ONLY"))
        is_served = db.exec_driver_sql(PRESENT_REPLICAS, (REPLICAS,)).first() is not None
        yield Inspection(where, format_of(db), is_served, db)


@contextmanager
def _inspecting_sqlite(path: Path) -> Iterator[Inspection]:
    check_sqlite_version()
    try:
        exists, is_served = path.exists(), is_being_served(path)
    except OSError as error:
        raise StartupError(
            f"Cannot open {error.filename}: {error.strerror}. "
            "Run this as the gateway's user, or correct dataDir."
        ) from None
    if not exists:
        yield Inspection(str(path), is_served=is_served)
        return
    # Even a reader would leave a write-ahead log behind, where there was none.
    is_at_rest = not is_served and not Path(f"{path}-wal").exists()
    uri = f"{path.as_uri()}?{'immutable=1' if is_at_rest else 'mode=ro'}"
    engine = create_engine(
        "sqlite://", creator=lambda: sqlite3.connect(uri, uri=True), poolclass=NullPool
    )
    with _connected(engine, str(path), _CHECK_THE_FILE) as db:
        yield Inspection(str(path), format_of(db), is_served, db)


@contextmanager
def _connected(engine: Engine, where: str, fix: str) -> Iterator[Connection]:
    try:
        with engine.connect() as db:
            yield db
    except DBAPIError as error:
        raise StartupError(f"Cannot read {where}: {cause_of(error)}. {fix}") from None
    finally:
        engine.dispose()
