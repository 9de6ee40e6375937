"""Telegram's flood limits on one bot's sends and edits, as token buckets.

Telegram publishes the rates. How large a burst it lets through is a guess.
"""

import math
from dataclasses import dataclass

from adapters.simulators.telegram.chats import Chat
from adapters.simulators.telegram.clock import Clock
from adapters.simulators.telegram.errors import too_many_requests


@dataclass
class Bucket:
    size: int
    per_second: float
    spent: float = 0
    measured_at: float = 0

    def seconds_until_free(self, now: float) -> float:
        self.spent = max(0, self.spent - (now - self.measured_at) * self.per_second)
        self.measured_at = now
        return (self.spent + 1 - self.size) / self.per_second


class FloodControl:
    def __init__(self, clock: Clock) -> None:
        self.enforced = True
        self.refusals = 0
        self._clock = clock
        self._whole_bot = Bucket(30, per_second=30)
        self._by_chat: dict[int, Bucket] = {}

    def spend(self, chat: Chat) -> None:
        if not self.enforced:
            return
        fresh = Bucket(20, per_second=1 if chat.type == "private" else 20 / 60)
        buckets = (self._whole_bot, self._by_chat.setdefault(chat.id, fresh))
        wait = max(bucket.seconds_until_free(self._clock.now()) for bucket in buckets)
        if wait > 0:
            self.refusals += 1
            raise too_many_requests(math.ceil(wait))
        for bucket in buckets:
            bucket.spent += 1
