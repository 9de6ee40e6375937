"""Staying under a platform's flood limits, so that it never has to refuse us."""

import asyncio
import time
from dataclasses import dataclass

from gateway.ports.failures import NotNowError


@dataclass(frozen=True)
class Rate:
    """A burst of this many calls passes at once; after it, one every `interval` seconds."""

    burst: int
    interval: float


class Pacer:
    """Token buckets by name, such as one for each chat and one for the whole bot."""

    def __init__(self) -> None:
        self._full_at: dict[str, float] = {}
        self._paused_until: dict[str, float] = {}

    def spend(self, rates: dict[str, Rate]) -> None:
        """Spend one call from every bucket, or from none and raise `NotNowError`."""
        now = time.monotonic()
        wait = max(self._wait(bucket, rate, now) for bucket, rate in rates.items())
        if wait > 0:
            raise NotNowError("Waiting, to stay under the flood limit.", wait)
        for bucket, rate in rates.items():
            self._full_at[bucket] = max(now, self._full_at.get(bucket, now)) + rate.interval

    async def wait_for(self, rates: dict[str, Rate]) -> None:
        """Like `spend`, but it waits. Use it for buckets whose turn comes soon."""
        while True:
            try:
                return self.spend(rates)
            except NotNowError as limit:
                await asyncio.sleep(limit.seconds)

    def pause(self, bucket: str, seconds: float) -> None:
        """The platform said to wait."""
        self._paused_until[bucket] = time.monotonic() + seconds

    def _wait(self, bucket: str, rate: Rate, now: float) -> float:
        next_token_at = self._full_at.get(bucket, now) - (rate.burst - 1) * rate.interval
        return max(next_token_at, self._paused_until.get(bucket, now)) - now
