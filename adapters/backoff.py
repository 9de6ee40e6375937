"""Waiting between attempts, for the work that does not go through the outbox."""

import asyncio

from gateway.ports.failures import NotNowError

FIRST_DELAY = 0.1


class Backoff:
    """Each wait is twice the last, unless the platform has said how long to wait."""

    def __init__(self, longest: float = 30.0) -> None:
        self._longest = longest
        self._delay = FIRST_DELAY

    def reset(self) -> None:
        self._delay = FIRST_DELAY

    async def wait(self, after: Exception | None = None) -> None:
        if isinstance(after, NotNowError):
            await asyncio.sleep(after.seconds)
            return
        await asyncio.sleep(self._delay)
        self._delay = min(self._delay * 2, self._longest)
