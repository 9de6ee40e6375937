"""One replica among several: who else is there, and who leads what, through every outage."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from gateway.model.errors import StartupError, UnavailableError
from gateway.store.news import deliver
from gateway.store.peers import Listener, Peers
from gateway.store.postgres_session import Session

log = logging.getLogger(__name__)

_ROLL_CALL_SECONDS = 1
_REJOIN_SECONDS = 0.25
# A replica whose session was cut is back well within this time.
_MISSED_SECONDS = 2
# When our own session was cut, so perhaps was everyone's, and some may be slow to return.
_REGROUPING_SECONDS = 8


class PostgresPeers(Peers):
    are_possible = True

    def __init__(self, address: Mapping[str, Any], format_: str) -> None:
        super().__init__()
        self._address = address
        self._format = format_
        self._wanted: set[str] = set()
        self._held: set[str] = set()
        self._present: set[int] = set()
        self._missed_since: dict[int, float] = {}
        self._called_roll_at = 0.0
        self._regrouped_at = 0.0
        self._joined = asyncio.Event()

    @asynccontextmanager
    async def joined(
        self, key_id: str, duties: Collection[str], listener: Listener
    ) -> AsyncIterator[None]:
        self._wanted = set(duties)
        staying = asyncio.create_task(self._stay(key_id, listener))
        try:
            await self._joined.wait()
            if self.problem:
                raise StartupError(self.problem)
            yield
        finally:
            staying.cancel()
            await asyncio.wait([staying])

    def leads(self, duty: str) -> bool:
        return duty in self._held and duty in self._wanted

    def resign(self) -> None:
        self._wanted = set()

    def has_gone(self, replica: int) -> bool:
        if self.problem or replica in self._present:
            return False
        missed_since = self._missed_since.setdefault(replica, time.monotonic())
        return self._called_roll_at >= max(missed_since + _MISSED_SECONDS, self._regrouped_at)

    async def _stay(self, key_id: str, listener: Listener) -> None:
        while True:
            try:
                async with Session.opened(self._address) as session:
                    await session.join(self.me, key_id, self._format)
                    await self._attend(session, listener)
            except Exception as error:
                self._cut_off(error)
                listener.regroup()
            await asyncio.sleep(_REJOIN_SECONDS)

    async def _attend(self, session: Session, listener: Listener) -> None:
        await self._call_roll(session, listener)
        if self.problem:
            log.info("This replica has joined the others again.")
            self.problem = None
            self.departures += 1
            self._regrouped_at = time.monotonic() + _REGROUPING_SECONDS
            listener.regroup()
            listener.catch_up()
        self._joined.set()
        on_news = partial(deliver, me=self.me, listener=listener)
        while True:
            await session.listen(_ROLL_CALL_SECONDS, on_news, self._note_arrival)
            await self._call_roll(session, listener)

    def _note_arrival(self, replica: int) -> None:
        """It could come and go between two roll calls."""
        self._note_present(self._present | {replica})

    def _note_present(self, present: set[int]) -> None:
        if len(present) != self.count:
            log.info("Replicas that serve this database: %d.", len(present))
        self.departures += len(self._present - present)
        self._present, self.count = present, len(present)
        for replica in present:
            self._missed_since.pop(replica, None)

    async def _call_roll(self, session: Session, listener: Listener) -> None:
        """It also shows the server that we are alive, and us that the server is."""
        await session.give_up(self._held - self._wanted)
        kept = self._held & self._wanted
        held = kept | await session.take_free(self._wanted - kept)
        present = await session.replicas()
        self._called_roll_at = time.monotonic()
        self._held = held
        self._note_present(present)
        listener.regroup()

    def _cut_off(self, error: Exception) -> None:
        """Our locks may be another's by now."""
        self._held = set()
        self._missed_since.clear()
        if self._joined.is_set() and self.problem != str(error):
            is_expected = isinstance(error, UnavailableError | StartupError)
            log.warning("This replica is cut off. %s", error, exc_info=not is_expected)
        self.problem = str(error)
        self._joined.set()
