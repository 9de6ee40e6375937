"""PostgreSQL: the same transactions, through psycopg 3 and a thread pool."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from sqlalchemy import Connection, Engine, create_engine, func, make_url, select, text
from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError

from gateway.model.errors import StartupError, UnavailableError
from gateway.store.base import T, cause_of, unavailable
from gateway.store.migrate import migrate
from gateway.store.tx import Tx

_THREADS = 8
_TRIES = 4
_TAKEN = "Another gateway is serving this database. Stop it first."
_SERVING_LOCK = 0x5A150_00
_MIGRATION_LOCK = 0x5A150_01
# A unique violation, a serialization failure, a deadlock: run again, the work sees the winner.
_CONFLICTS = frozenset({"23505", "40001", "40P01"})


class PostgresStore:
    def __init__(self, url: str, *, serving: bool) -> None:
        self._engine = _engine(url)
        self._snapshots = self._engine.execution_options(isolation_level="REPEATABLE READ")
        self._holder: Connection | None = None
        self._closing = ExitStack()
        self._closing.callback(self._engine.dispose)
        try:
            self._open(serving)
        except BaseException:
            self._closing.close()
            raise
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix="postgres")

    def _open(self, serving: bool) -> None:
        try:
            if serving:
                self._claim()
            with self._engine.begin() as db:
                db.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
                migrate(db)
        except DBAPIError as error:
            where = self._engine.url.set(drivername="postgresql", query={})
            raise StartupError(f"Cannot open the database {where}: {cause_of(error)}.") from None

    def _claim(self) -> None:
        """Waiters are woken within one process, so a second gateway would leave them waiting."""
        self._holder = holder = self._engine.connect()
        self._closing.callback(holder.close)
        self._closing.callback(holder.invalidate)  # only closing the socket frees the lock
        # The session of a gateway that was just killed takes a moment to end.
        holder.execute(text("SET lock_timeout = '2s'"))
        try:
            holder.execute(select(func.pg_advisory_lock(_SERVING_LOCK)))
        except OperationalError:
            raise StartupError(_TAKEN) from None
        holder.commit()

    async def keep_claim(self) -> None:
        await asyncio.get_running_loop().run_in_executor(self._threads, self._claim_again)

    def _claim_again(self) -> None:
        """A session may take a lock that it holds. One that was cut off reconnects first."""
        if self._holder is None:
            return
        try:
            with self._holder.begin():
                held = self._holder.scalar(select(func.pg_try_advisory_lock(_SERVING_LOCK)))
        except DBAPIError as error:
            raise unavailable(error) from error
        if not held:
            raise UnavailableError(_TAKEN)

    async def write(self, work: Callable[[Tx], T]) -> T:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._threads, _transact, self._engine, work)

    async def read(self, work: Callable[[Tx], T]) -> T:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._threads, _transact, self._snapshots, work)

    glance = read

    def close(self) -> None:
        self._threads.shutdown()
        self._closing.close()


def _transact(engine: Engine, work: Callable[[Tx], T], tries: int = _TRIES) -> T:
    try:
        with engine.begin() as db:
            return work(Tx(db))
    except DBAPIError as error:
        if getattr(error.orig, "sqlstate", None) in _CONFLICTS and tries > 1:
            return _transact(engine, work, tries - 1)
        if isinstance(error, OperationalError | InterfaceError):
            raise unavailable(error) from error
        raise


def _engine(url: str) -> Engine:
    try:
        return create_engine(
            make_url(url).set(drivername="postgresql+psycopg"),
            pool_size=_THREADS + 1,
            pool_pre_ping=True,
            hide_parameters=True,
            connect_args={"connect_timeout": 5},
        )
    except ImportError:
        raise StartupError(
            "The database is PostgreSQL, but its driver is not installed. "
            "Install Sayso with its postgres extra: pip install '.[postgres]'"
        ) from None
