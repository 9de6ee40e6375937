"""Transactions on PostgreSQL. Each thread keeps a connection of its own."""

import threading
from collections.abc import Callable

import psycopg
from sqlalchemy import Connection, Engine, event
from sqlalchemy.exc import DBAPIError

from gateway.infra.db.base import T, unavailable, unconfirmed
from gateway.infra.db.postgres_pipeline import Pipeline
from gateway.infra.db.prepared import PIPELINE

_WRITING = "BEGIN ISOLATION LEVEL READ COMMITTED"
_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ"
_TRIES = 4
# A unique violation, a serialization failure, a deadlock: run again, the work sees the winner.
_CONFLICTS = frozenset({"23505", "40001", "40P01"})
# PostgreSQL reports some failures of its disk as internal errors.
_OUTAGES = (psycopg.OperationalError, psycopg.InterfaceError, psycopg.errors.InternalError_)


class Transactions:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._sessions: dict[int, _Session] = {}  # by thread

    def write(self, work: Callable[[Connection], T]) -> T:
        return self._run(_WRITING, work)

    def read(self, work: Callable[[Connection], T], by_key: bool) -> T:
        return self._run(None if by_key else _READING, work)

    def close(self) -> None:
        """Call this once every thread has ended."""
        while self._sessions:
            self._sessions.popitem()[1].close()

    def _run(self, begin: str | None, work: Callable[[Connection], T], tries: int = _TRIES) -> T:
        """A connection is not tested first: if it turns out dead, the work is run again."""
        session = None
        try:
            session = self._session()
            return session.run(begin, work)
        except (DBAPIError, psycopg.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            is_conflict = getattr(cause, "sqlstate", None) in _CONFLICTS
            is_lost = session is not None and session.is_lost
            if session is not None and is_lost and session.may_have_committed:
                raise unconfirmed(error) from error
            if (is_conflict or is_lost) and tries > 1:
                return self._run(begin, work, tries - 1)
            if is_lost or isinstance(cause, _OUTAGES):
                raise unavailable(error) from error
            if isinstance(error, DBAPIError):
                raise
            # So that callers meet one family of errors, however a statement was run.
            raise DBAPIError.instance(None, None, error, psycopg.Error) from error

    def _session(self) -> "_Session":
        thread = threading.get_ident()
        if thread in self._sessions and self._sessions[thread].is_lost:
            self._sessions.pop(thread).close()
        if thread not in self._sessions:
            self._sessions[thread] = _Session(self._engine)
        return self._sessions[thread]


class _Session:
    """Neither SQLAlchemy nor psycopg knows of its transactions, so BEGIN needs no round trip."""

    def __init__(self, engine: Engine) -> None:
        self._db = engine.connect()
        driver = self._db.connection.driver_connection
        assert isinstance(driver, psycopg.Connection)
        driver.autocommit = True
        self._driver = driver
        self._pipeline = self._db.info[PIPELINE] = Pipeline(driver)
        event.listen(self._db, "before_cursor_execute", lambda *_: self._pipeline.flush())
        self.may_have_committed = False

    @property
    def is_lost(self) -> bool:
        return self._driver.closed

    def run(self, begin: str | None, work: Callable[[Connection], T]) -> T:
        self.may_have_committed = False
        if begin is None:
            return work(self._db)
        try:
            self._pipeline.run_soon(begin)
            result = work(self._db)
            self.may_have_committed = begin == _WRITING
            self._pipeline.commit()
        except BaseException:
            self._roll_back()
            raise
        return result

    def close(self) -> None:
        self._db.invalidate()  # the pool must not lend it out as we have left it
        self._db.close()

    def _roll_back(self) -> None:
        try:
            self._pipeline.roll_back()
        except psycopg.Error:
            self._driver.close()
