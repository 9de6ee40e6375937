"""One replica among several: which others are there, and which bots this one leads.

Replicas never call one another. Each keeps a session beside its pool, which holds its locks and
receives the others' notifications. PostgreSQL frees those locks when the session ends, however the
replica died.
"""

import asyncio
import logging
import os
import socket
import time
import zlib
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from typing import Any, LiteralString, Self

import psycopg

from gateway.infra.db.base import Listener, ReplicaSet, unavailable
from gateway.infra.db.facts import KEY_ID
from gateway.infra.db.notifications import CHANNEL, deliver
from gateway.infra.db.statements import (
    LEADERS,
    PRESENT_REPLICAS,
    REPLICAS,
    SERVING,
    SILENCE_SECONDS,
)
from gateway.model.errors import StartupError, UnavailableError

log = logging.getLogger(__name__)

_REFRESH_SECONDS = 1
_REJOIN_SECONDS = 0.25
# A replica whose session was cut is back well within this time.
_MISSED_SECONDS = 2
# When our own session was cut, so perhaps was everyone's, and some may be slow to return.
_SETTLING_SECONDS = 8

# Well under the silence after which the server ends the session, so that we give up first.
_QUERY_SECONDS = 5
_ARRIVALS = "sayso_arrivals"
# Before PostgreSQL 14 there is no idle_session_timeout, and TCP alone finds a lost machine.
_END_IF_SILENT = """
    SELECT set_config(name, CASE name WHEN 'idle_session_timeout' THEN %s ELSE '3' END, false)
    FROM pg_settings WHERE name = 'idle_session_timeout' OR starts_with(name, 'tcp_keepalives_')
"""
_OTHER_KEY = "The database has a new encryption key. Restart this replica with it."
_OTHER_FORMAT = "A newer Sayso has upgraded this database. Upgrade this replica too."


class PostgresReplicaSet(ReplicaSet):
    are_possible = True

    def __init__(self, address: Mapping[str, Any], format_: str) -> None:
        super().__init__()
        self._address = address
        self._format = format_
        self._to_lead: set[str] = set()
        self._leading: set[str] = set()
        self._present: set[int] = set()
        self._missed_since: dict[int, float] = {}
        self._refreshed_at = 0.0
        self._settled_at = 0.0
        self._joined = asyncio.Event()

    @asynccontextmanager
    async def joined(
        self, key_id: str, bots: Collection[str], listener: Listener
    ) -> AsyncIterator[None]:
        self._to_lead = set(bots)
        connection = asyncio.create_task(self._stay_connected(key_id, listener))
        try:
            await self._joined.wait()
            if self.problem:
                raise StartupError(self.problem)
            yield
        finally:
            connection.cancel()
            await asyncio.wait([connection])

    def leads(self, bot: str) -> bool:
        return bot in self._leading and bot in self._to_lead

    def resign(self) -> None:
        self._to_lead = set()

    def has_gone(self, replica: int) -> bool:
        if self.problem or replica in self._present:
            return False
        missed_since = self._missed_since.setdefault(replica, time.monotonic())
        return self._refreshed_at >= max(missed_since + _MISSED_SECONDS, self._settled_at)

    async def _stay_connected(self, key_id: str, listener: Listener) -> None:
        while True:
            try:
                async with _Session.opened(self._address) as session:
                    await session.join(self.me, key_id, self._format)
                    await self._follow_others(session, listener)
            except Exception as error:
                self._cut_off(error)
                listener.replicas_changed()
            await asyncio.sleep(_REJOIN_SECONDS)

    async def _follow_others(self, session: "_Session", listener: Listener) -> None:
        await self._refresh(session, listener)
        if self.problem:
            log.info("This replica has joined the others again.")
            self.problem = None
            self.departures += 1
            self._settled_at = time.monotonic() + _SETTLING_SECONDS
            listener.replicas_changed()
            listener.wake_all()
        self._joined.set()
        on_notification = partial(deliver, me=self.me, listener=listener)
        while True:
            await session.listen(_REFRESH_SECONDS, on_notification, self._note_arrival)
            await self._refresh(session, listener)

    def _note_arrival(self, replica: int) -> None:
        """A replica could come and go between two refreshes."""
        self._note_present(self._present | {replica})

    def _note_present(self, present: set[int]) -> None:
        if len(present) != self.count:
            log.info("Replicas that serve this database: %d.", len(present))
        self.departures += len(self._present - present)
        self._present, self.count = present, len(present)
        for replica in present:
            self._missed_since.pop(replica, None)

    async def _refresh(self, session: "_Session", listener: Listener) -> None:
        """Update who leads and who is present. It also shows each end that the other is alive."""
        await session.give_up(self._leading - self._to_lead)
        kept = self._leading & self._to_lead
        leading = kept | await session.try_to_lead(self._to_lead - kept)
        present = await session.replicas()
        self._refreshed_at = time.monotonic()
        self._leading = leading
        self._note_present(present)
        listener.replicas_changed()

    def _cut_off(self, error: Exception) -> None:
        """Stop leading, since another replica may have our locks by now."""
        self._leading = set()
        self._missed_since.clear()
        if self._joined.is_set() and self.problem != str(error):
            is_expected = isinstance(error, UnavailableError | StartupError)
            log.warning("This replica is cut off. %s", error, exc_info=not is_expected)
        self.problem = str(error)
        self._joined.set()


class _Session:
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
        await self._query(_END_IF_SILENT, f"{SILENCE_SECONDS}s")
        await self._query("SELECT pg_advisory_lock_shared(%s)", SERVING)
        if await self._query("SELECT version_num FROM alembic_version") != [format_]:
            raise StartupError(_OTHER_FORMAT)
        if await self._query("SELECT value FROM facts WHERE name = %s", KEY_ID) != [key_id]:
            raise StartupError(_OTHER_KEY)
        # Shared, since the server may not have noticed yet that our last session has ended.
        await self._query("SELECT pg_advisory_lock_shared(%s, %s)", REPLICAS, me)
        await self._query(f"LISTEN {CHANNEL}; LISTEN {_ARRIVALS}")
        await self._query("SELECT pg_notify(%s, %s)", _ARRIVALS, str(me))

    async def replicas(self) -> set[int]:
        return set(await self._query(PRESENT_REPLICAS, REPLICAS))

    async def try_to_lead(self, bots: Collection[str]) -> set[str]:
        """Return the bots that had no leader, and that this replica now leads."""
        lock = "SELECT pg_try_advisory_lock(%s, %s)"
        gained = set()
        for bot in bots:
            if await self._query(lock, LEADERS, _lock_number(bot)) == [True]:
                gained.add(bot)
        return gained

    async def give_up(self, bots: Collection[str]) -> None:
        for bot in bots:
            await self._query("SELECT pg_advisory_unlock(%s, %s)", LEADERS, _lock_number(bot))

    async def listen(
        self,
        seconds: float,
        on_notification: Callable[[str], None],
        on_arrival: Callable[[int], None],
    ) -> None:
        async for notification in self._db.notifies(timeout=seconds):
            if notification.channel == _ARRIVALS:
                on_arrival(int(notification.payload))
            else:
                on_notification(notification.payload)

    async def _query(self, query: LiteralString, *params: object) -> list[Any]:
        with self._hanging_up_if_silent():
            cursor = await self._db.execute(query, params or None)
        return [row[0] for row in await cursor.fetchall()] if cursor.description else []

    @contextmanager
    def _hanging_up_if_silent(self) -> Iterator[None]:
        """A timeout would not do: once cancelled, psycopg still waits for the server's answer."""
        timer = asyncio.get_running_loop().call_later(_QUERY_SECONDS, self._hang_up)
        try:
            yield
        finally:
            timer.cancel()

    def _hang_up(self) -> None:
        with (
            suppress(OSError, psycopg.Error),
            socket.socket(fileno=os.dup(self._db.fileno())) as duplicate,
        ):
            duplicate.shutdown(socket.SHUT_RDWR)


def _lock_number(name: str) -> int:
    """A lock is named by a number that fits PostgreSQL's `int`."""
    return zlib.crc32(name.encode()) >> 1
