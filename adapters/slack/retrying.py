"""Waiting between attempts, for the work that does not go through the outbox."""

import asyncio

from gateway.ports.failures import NotNowError

FIRST_DELAY = 0.1
LONGEST_DELAY = 30.0


class Backoff:
    def __init__(self) -> None:
        self._delay = FIRST_DELAY

    def reset(self) -> None:
        self._delay = FIRST_DELAY

    async def wait(self, after: Exception | None = None) -> None:
        if isinstance(after, NotNowError):
            await asyncio.sleep(after.seconds)
            return
        await asyncio.sleep(self._delay)
        self._delay = min(self._delay * 2, LONGEST_DELAY)
