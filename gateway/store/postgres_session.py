"""A replica's own session: it holds the replica's locks, and hears the others' news.

PostgreSQL frees a session's locks when it ends, however the replica died.
"""

import asyncio
import os
import socket
import zlib
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, LiteralString, Self

import psycopg

from gateway.model.errors import StartupError
from gateway.store.base import unavailable
from gateway.store.facts import KEY_ID
from gateway.store.news import CHANNEL
from gateway.store.postgres_locks import (
    DUTIES,
    PRESENT_REPLICAS,
    REPLICAS,
    SERVING,
    SILENCE_SECONDS,
)

# Well under the silence after which the server ends the session, so that we give up first.
_PATIENCE_SECONDS = 5
_ARRIVALS = "sayso_arrivals"
# Before PostgreSQL 14 there is no idle_session_timeout, and TCP alone finds a lost machine.
_END_IF_SILENT = """
    SELECT set_config(name, CASE name WHEN 'idle_session_timeout' THEN %s ELSE '3' END, false)
    FROM pg_settings WHERE name = 'idle_session_timeout' OR starts_with(name, 'tcp_keepalives_')
"""
_OTHER_KEY = "The database has a new encryption key. Restart this replica with it."
_OTHER_FORMAT = "A newer Sayso has upgraded this database. Upgrade this replica too."


class Session:
    def __init__(self, db: psycopg.AsyncConnection) -> None:
        self._db = db

    @classmethod
    @asynccontextmanager
    async def opened(cls, address: Mapping[str, Any]) -> AsyncIterator[Self]:
        """Any failure of the session leaves the block as an `UnavailableError`."""
        try:
            db = await psycopg.AsyncConnection.connect(**address, autocommit=True)
            try:
                yield cls(db)
            finally:
                await db.close()
        except psycopg.Error as error:
            raise unavailable(error) from error

    async def join(self, me: int, key_id: str, format_: str) -> None:
        """Raises `StartupError` if the database was changed while we were not there."""
        await self._ask(_END_IF_SILENT, f"{SILENCE_SECONDS}s")
        await self._ask("SELECT pg_advisory_lock_shared(%s)", SERVING)
        if await self._ask("SELECT version_num FROM alembic_version") != [format_]:
            raise StartupError(_OTHER_FORMAT)
        if await self._ask("SELECT value FROM facts WHERE name = %s", KEY_ID) != [key_id]:
            raise StartupError(_OTHER_KEY)
        # Shared, since the server may not have noticed yet that our last session has ended.
        await self._ask("SELECT pg_advisory_lock_shared(%s, %s)", REPLICAS, me)
        await self._ask(f"LISTEN {CHANNEL}; LISTEN {_ARRIVALS}")
        await self._ask("SELECT pg_notify(%s, %s)", _ARRIVALS, str(me))

    async def replicas(self) -> set[int]:
        return set(await self._ask(PRESENT_REPLICAS, REPLICAS))

    async def take_free(self, duties: Collection[str]) -> set[str]:
        take = "SELECT pg_try_advisory_lock(%s, %s)"
        return {duty for duty in duties if await self._ask(take, DUTIES, _number(duty)) == [True]}

    async def give_up(self, duties: Collection[str]) -> None:
        for duty in duties:
            await self._ask("SELECT pg_advisory_unlock(%s, %s)", DUTIES, _number(duty))

    async def listen(
        self, seconds: float, on_news: Callable[[str], None], on_arrival: Callable[[int], None]
    ) -> None:
        async for heard in self._db.notifies(timeout=seconds):
            if heard.channel == _ARRIVALS:
                on_arrival(int(heard.payload))
            else:
                on_news(heard.payload)

    async def _ask(self, query: LiteralString, *params: object) -> list[Any]:
        with self._hanging_up_if_silent():
            cursor = await self._db.execute(query, params or None)
        return [row[0] for row in await cursor.fetchall()] if cursor.description else []

    @contextmanager
    def _hanging_up_if_silent(self) -> Iterator[None]:
        """A timeout would not do: once cancelled, psycopg still waits for the server's answer."""
        timer = asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, self._hang_up)
        try:
            yield
        finally:
            timer.cancel()

    def _hang_up(self) -> None:
        with (
            suppress(OSError, psycopg.Error),
            socket.socket(fileno=os.dup(self._db.fileno())) as line,
        ):
            line.shutdown(socket.SHUT_RDWR)


def _number(name: str) -> int:
    """A lock is named by a number that fits PostgreSQL's `int`."""
    return zlib.crc32(name.encode()) >> 1
