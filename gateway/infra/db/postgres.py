"""The store on PostgreSQL: connecting, migrating, and running transactions on a thread pool."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from sqlalchemy import Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.exc import DBAPIError

from gateway.infra.db.base import SCANNERS, Accept, ReplicaSet, T, cause_of
from gateway.infra.db.migrate import migrate, newest_format
from gateway.infra.db.pooler import refuse_shared_sessions
from gateway.infra.db.statements import MIGRATING, SILENCE_SECONDS, exclude_replicas
from gateway.model.errors import StartupError

_THREADS = 8
_OLDER_REPLICAS = (
    "This Sayso must upgrade the database's format, but an older one is still serving it. "
    "Stop every older replica first. The database was not changed."
)
# Without these, a connection to a machine that has vanished would hang for a quarter of an hour.
_CONNECTION_DEFAULTS = {
    "connect_timeout": "5",
    "tcp_user_timeout": "10000",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "target_session_attrs": "read-write",
}


class PostgresStore:
    def __init__(self, url: str, accept: Accept | None = None) -> None:
        self._engine = engine_for(url)
        try:
            self._migrate(accept)
        except BaseException:
            self._engine.dispose()
            raise
        from gateway.infra.db.postgres_transactions import Transactions  # it imports the driver

        self.replicas = _replicas(self._engine)
        self._transactions = Transactions(self._engine)
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix="postgres")
        self._scanners = ThreadPoolExecutor(SCANNERS, thread_name_prefix="postgres-scanner")

    def _migrate(self, accept: Accept | None) -> None:
        """Of replicas that start together, one migrates while the others wait for it."""
        try:
            refuse_shared_sessions(self._engine)
            with self._engine.begin() as db:
                db.execute(select(func.pg_advisory_xact_lock(MIGRATING)))
                migrate(db, before_changing=partial(exclude_replicas, db, _OLDER_REPLICAS))
                if accept:
                    accept(db)
        except DBAPIError as error:
            where = self._engine.url.set(drivername="postgresql", query={})
            raise StartupError(
                f"Cannot open the database {where}: {cause_of(error)}. "
                "Check that PostgreSQL is running, and `database` in the config."
            ) from None

    async def write(self, work: Callable[[Connection], T]) -> T:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._threads, self._transactions.write, work)

    async def read(self, work: Callable[[Connection], T], *, by_key: bool = False) -> T:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._threads, self._transactions.read, work, by_key)

    async def scan(self, work: Callable[[Connection], T]) -> T:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._scanners, self._transactions.read, work, False)

    def close(self) -> None:
        self._threads.shutdown()
        self._scanners.shutdown()
        self._transactions.close()
        self._engine.dispose()


def _replicas(engine: Engine) -> ReplicaSet:
    from gateway.infra.db.replicas import PostgresReplicaSet  # it imports the optional driver

    _, address = engine.dialect.create_connect_args(engine.url)
    return PostgresReplicaSet(
        {**address, "context": None, "prepare_threshold": None}, newest_format()
    )


def engine_for(url: str) -> Engine:
    address = make_url(url)
    options = {**_CONNECTION_DEFAULTS, **address.query}
    try:
        engine = create_engine(
            address.set(drivername="postgresql+psycopg", query=options),
            isolation_level="READ COMMITTED",
            pool_size=_THREADS + SCANNERS,
            hide_parameters=True,
            # psycopg numbers its statements by connection: see `Pipeline._prepare`.
            connect_args={"prepare_threshold": None},
        )
    except ImportError:
        raise StartupError(
            "The database is PostgreSQL, but its driver is not installed. "
            "Install Sayso with its postgres extra: pip install '.[postgres]'"
        ) from None
    event.listen(engine, "connect", _limit_silence)
    return engine


def _limit_silence(driver: Any, _record: object) -> None:
    """A replica that froze in a transaction would otherwise keep the others waiting for ever."""
    driver.execute(f"SET idle_in_transaction_session_timeout = '{SILENCE_SECONDS}s'")
    driver.commit()
