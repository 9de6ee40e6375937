"""Whether the database can take a request right now."""

import asyncio
import logging
import math
import time

from gateway.model import clock
from gateway.ports.surface import Health
from gateway.services.core import Core

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 5
# Anyone may ask, and must not be able to keep the disk busy by asking.
_SECONDS_BETWEEN_WRITES = 1
_WORKING = Health(True, "It can be read and written.")


class Readiness:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._probe: asyncio.Task[Health] | None = None
        self._written_at = -math.inf
        self._last_failure = ""

    async def of_database(self) -> Health:
        """Callers share one probe, so none pile up behind a database that hangs."""
        if self._probe is None or self._probe.done():
            self._probe = asyncio.create_task(self._try_it())
        probe = self._probe
        await asyncio.wait([probe], timeout=_PATIENCE_SECONDS)
        if not probe.done():
            return Health(False, f"It has not answered within {_PATIENCE_SECONDS} s.")
        return probe.result()

    async def _try_it(self) -> Health:
        store = self._core.store
        try:
            await store.read(lambda tx: tx.facts.key_id())
        except Exception as error:
            return self._failed("It cannot be read.", error)
        if problem := store.peers.problem:
            return self._failed("This replica is cut off from the others.", problem)
        if time.monotonic() - self._written_at >= _SECONDS_BETWEEN_WRITES:
            try:
                await store.write(lambda tx: tx.facts.note_probe(clock.now()))
            except Exception as error:
                return self._failed("It cannot be written.", error)
            self._written_at = time.monotonic()
        self._last_failure = ""
        return _WORKING

    def _failed(self, failure: str, error: Exception | str) -> Health:
        """The cause can name a host or a user, so it is for the log alone."""
        if failure != self._last_failure:
            cause = str(error).partition("\n")[0]
            log.error("The database is not ready. %s %s", failure, cause)
        self._last_failure, self._written_at = failure, -math.inf
        return Health(False, f"{failure} The log has the cause.")
