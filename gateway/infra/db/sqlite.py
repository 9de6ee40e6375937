"""The store on SQLite: one writer thread whose queued transactions share a commit, and readers.

A lock file beside the database lets only one gateway serve it.
"""

import asyncio
import fcntl
import os
import sqlite3
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, cast

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event
from sqlalchemy.exc import DatabaseError, OperationalError

from gateway.infra.db.backup import mark_if_copied
from gateway.infra.db.base import SCANNERS, Accept, ReplicaSet, T, cause_of, unavailable
from gateway.infra.db.migrate import migrate
from gateway.model.errors import StartupError, UnavailableError

_READERS = 4
_MOST_IN_A_COMMIT = 100
_PAGES_BETWEEN_CHECKPOINTS = 4000
_OUTAGES = (OperationalError, sqlite3.OperationalError)
_OLDEST_VERSION = (3, 35)  # the first with RETURNING


@dataclass(slots=True)
class _Write:
    work: Callable[[Connection], Any]
    future: asyncio.Future[Any]
    result: Any = None
    error: Exception | None = None


class _Session:
    """One thread's connection. Transactions go straight to the driver, which is much cheaper."""

    def __init__(self, db: Connection) -> None:
        self.db = db
        self.driver = cast(sqlite3.Connection, db.connection.driver_connection)


class SqliteStore:
    def __init__(self, path: Path, *, serving: bool, accept: Accept | None = None) -> None:
        check_sqlite_version()
        self.replicas = ReplicaSet()
        self._engine = _engine(path)
        self._closing = ExitStack()
        self._idle_readers: SimpleQueue[_Session] = SimpleQueue()
        self._writes: SimpleQueue[_Write | None] = SimpleQueue()
        try:
            if serving:
                lock_for_serving(path, self._closing)
            writer = self._open(path, serving, accept)
        except BaseException:
            self._closing.close()
            raise
        self._readers = ThreadPoolExecutor(_READERS, thread_name_prefix="sqlite-reader")
        self._scanners = ThreadPoolExecutor(SCANNERS, thread_name_prefix="sqlite-scanner")
        self._writer = threading.Thread(
            target=self._write_until_closed, args=(writer,), name="sqlite-writer", daemon=True
        )
        self._writer.start()

    def _open(self, path: Path, serving: bool, accept: Accept | None) -> _Session:
        try:
            db = self._closing.enter_context(self._engine.connect())
            writer = _Session(db)
            writer.driver.execute("BEGIN IMMEDIATE")
            migrate(db, before_changing=None if serving else partial(_refuse_if_served, path))
            if accept:
                accept(writer.db)
            writer.driver.commit()
            # For the savepoints' undo records, which no recovery after a crash needs.
            writer.driver.execute("PRAGMA temp_store = MEMORY")
            # Each commit rewrites the same index pages, so fewer checkpoints copy fewer of them.
            writer.driver.execute(f"PRAGMA wal_autocheckpoint = {_PAGES_BETWEEN_CHECKPOINTS}")
            for _ in range(_READERS + SCANNERS + 1):  # the event loop has one too
                reader = self._closing.enter_context(self._engine.connect())
                self._idle_readers.put(_Session(reader))
        except (DatabaseError, sqlite3.DatabaseError) as error:
            raise StartupError(
                f"Cannot open the database {path}: {cause_of(error)}. "
                "Check that this user can write it. If it is damaged, restore a backup."
            ) from None
        return writer

    async def write(self, work: Callable[[Connection], T]) -> T:
        if not self._writer.is_alive():
            raise UnavailableError("The gateway is shutting down. Try again shortly.")
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._writes.put(_Write(work, future))
        return await future

    async def read(self, work: Callable[[Connection], T], *, by_key: bool = False) -> T:
        if by_key:  # in WAL mode a reader never waits for the writer
            return self._read(work, as_one_view=False)
        return await asyncio.get_running_loop().run_in_executor(self._readers, self._read, work)

    async def scan(self, work: Callable[[Connection], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._scanners, self._read, work)

    def close(self) -> None:
        self._writes.put(None)
        self._writer.join()
        self._readers.shutdown()
        self._scanners.shutdown()
        self._closing.close()

    def _read(self, work: Callable[[Connection], T], as_one_view: bool = True) -> T:
        session = self._idle_readers.get()
        try:
            if as_one_view:
                session.driver.execute("BEGIN")
            return work(session.db)
        except _OUTAGES as error:
            raise unavailable(error) from error
        finally:
            session.driver.rollback()
            self._idle_readers.put(session)

    def _write_until_closed(self, session: _Session) -> None:
        while True:
            queued = [self._writes.get()]
            with suppress(Empty):
                while len(queued) < _MOST_IN_A_COMMIT:
                    queued.append(self._writes.get_nowait())
            if batch := [write for write in queued if write]:
                _commit_together(session, batch)
                batch[0].future.get_loop().call_soon_threadsafe(_deliver_results, batch)
            if None in queued:
                return


def check_sqlite_version() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_VERSION:
        oldest = ".".join(map(str, _OLDEST_VERSION))
        raise StartupError(
            f"Sayso needs SQLite {oldest} or later, and this Python has "
            f"{sqlite3.sqlite_version}. Install Sayso with a Python that has a newer one, such as "
            "one from `uv python install`, or set `database` to use PostgreSQL."
        )


def is_being_served(database: Path) -> bool:
    try:
        with _lock_path(database).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


def lock_for_serving(database: Path, closing: ExitStack) -> None:
    path = _lock_path(database)
    try:
        lock = closing.enter_context(path.open("a"))
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise StartupError(
            f"Another gateway is serving {database}. Stop it, or give this one its own dataDir."
        ) from None
    except OSError as error:
        message = f"Cannot lock {path}: {error.strerror}. Check that dataDir can be written."
        raise StartupError(message) from None


def _refuse_if_served(database: Path) -> None:
    """For a command that is about to migrate: a gateway of its own version would have done so."""
    if is_being_served(database):
        raise StartupError(
            f"This Sayso must upgrade the format of {database}, but an older one is still serving "
            "it. Restart the gateway with this version first. The database was not changed."
        )


def _lock_path(database: Path) -> Path:
    """Beside the file itself, by whatever link it is reached."""
    return Path(os.path.realpath(database)).with_suffix(".lock")


def _engine(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        poolclass=NullPool,
        hide_parameters=True,
        # The driver starts no transaction by itself. The timeout is for a command run beside us.
        connect_args={"isolation_level": None, "check_same_thread": False, "timeout": 10},
    )

    @event.listens_for(engine, "connect")
    def configure(driver: sqlite3.Connection, _record: object) -> None:
        mark_if_copied(driver)
        driver.execute("PRAGMA journal_mode = WAL")
        driver.execute("PRAGMA synchronous = FULL")
        driver.execute("PRAGMA foreign_keys = ON")

    return engine


def _commit_together(session: _Session, batch: list[_Write]) -> None:
    driver = session.driver
    try:
        driver.execute("BEGIN IMMEDIATE")
        for write in batch:
            driver.execute("SAVEPOINT work")
            try:
                write.result = write.work(session.db)
            except _OUTAGES:
                raise  # SQLite may have rolled the whole transaction back
            except Exception as error:
                write.error = error
                driver.execute("ROLLBACK TO work")
            driver.execute("RELEASE work")
        driver.execute("COMMIT")
    except (DatabaseError, sqlite3.Error) as error:
        with suppress(sqlite3.Error):
            driver.rollback()
        for write in batch:
            write.error = unavailable(error)


def _deliver_results(batch: list[_Write]) -> None:
    for write in batch:
        if write.future.cancelled():
            continue
        if write.error:
            write.future.set_exception(write.error)
        else:
            write.future.set_result(write.result)
