"""Slack's flood limits: by method, and for posts by channel."""

import math
import time

from adapters.simulators.slack.protocol import RateLimitedError

# The calls that pass at once, and the calls a minute after those.
POSTS = (20, 60)
TIER_2 = (20, 20)
TIER_3 = (50, 50)
TIER_4 = (100, 100)
TIER_4_METHODS = ("chat.postEphemeral", "views.", "files.", "auth.")


class FloodLimits:
    def __init__(self) -> None:
        self.enforced = True
        self._spent: dict[str, tuple[float, float]] = {}  # how much, and as of when, by bucket

    def count_call(self, method: str, channel: str | None) -> None:
        if not self.enforced:
            return
        if method == "chat.postMessage":
            self._spend(f"{method} {channel}", *POSTS)
        elif method.startswith("usergroups."):
            self._spend(method, *TIER_2)
        else:
            self._spend(method, *(TIER_4 if method.startswith(TIER_4_METHODS) else TIER_3))

    def _spend(self, bucket: str, burst: int, per_minute: int) -> None:
        now = time.monotonic()
        spent, as_of = self._spent.get(bucket, (0, now))
        spent = max(0, spent - (now - as_of) * per_minute / 60) + 1
        if spent > burst:
            raise RateLimitedError(math.ceil((spent - burst) * 60 / per_minute))
        self._spent[bucket] = (spent, now)
