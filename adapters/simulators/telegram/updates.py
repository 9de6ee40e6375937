"""One bot's queue of updates, and long polling on it."""

import asyncio
import contextlib
from dataclasses import dataclass, replace
from itertools import count

from adapters.simulators.telegram.clock import Clock
from adapters.simulators.telegram.errors import ApiError, conflict
from adapters.simulators.telegram.protocol import Json

PRESS_LIFETIME = 150
MESSAGE_LIFETIME = 24 * 60 * 60
MAX_BATCH = 100
MAX_WAIT = 50


@dataclass(eq=False)
class Update:
    id: int
    kind: str
    payload: Json
    order_key: int  # a webhook gets the updates of one key in order, and others in parallel
    expires_at: float
    acknowledged: bool = False
    deliveries: int = 0
    is_repeat: bool = False  # no offset confirms a repeat before it has been delivered

    def to_json(self) -> Json:
        return {"update_id": self.id, self.kind: self.payload}


class UpdateQueue:
    def __init__(self, clock: Clock) -> None:
        self.allowed: list[str] = []  # empty allows all; it lasts until a call changes it
        self.last: Update | None = None
        self._clock = clock
        self._ids = count(700_000_001)
        self._updates: list[Update] = []
        self._arrival = asyncio.Event()
        self._long_poll: asyncio.Future[None] | None = None

    @property
    def pending(self) -> list[Update]:
        now = self._clock.now()
        self._updates = [
            update
            for update in self._updates
            if not update.acknowledged and update.expires_at > now
        ]
        return list(self._updates)

    @property
    def polled(self) -> bool:
        """Whether a long poll is waiting."""
        return self._long_poll is not None and not self._long_poll.done()

    def push(self, kind: str, payload: Json, order_key: int) -> Update:
        lifetime = PRESS_LIFETIME if kind == "callback_query" else MESSAGE_LIFETIME
        update = Update(next(self._ids), kind, payload, order_key, self._clock.now() + lifetime)
        if not self.allowed or kind in self.allowed:
            self._add(update)
        return update

    def repeat(self, update: Update) -> Update:
        """Deliver an update once more, under the same id."""
        expires_at = self._clock.now() + MESSAGE_LIFETIME
        again = replace(
            update, expires_at=expires_at, acknowledged=False, deliveries=0, is_repeat=True
        )
        self._add(again)
        return again

    def withhold(self, update: Update) -> None:
        """Keep an update back, so that later ones overtake it, as they can at a webhook."""
        self._updates.remove(update)

    def release(self, update: Update) -> None:
        self._add(update)

    def renumber(self, next_id: int) -> None:
        """After a quiet week, Telegram goes on from a random id, which may be lower."""
        self._ids = count(next_id)

    def drop_pending(self) -> None:
        self._updates.clear()

    async def wait_for_pending(self) -> None:
        while not self.pending:
            self._arrival.clear()
            await self._arrival.wait()

    async def poll(self, offset: int, limit: int, timeout: int) -> list[Json]:
        self._confirm(offset)
        self.end_long_poll(
            conflict(
                "terminated by other getUpdates request; "
                "make sure that only one bot instance is running"
            )
        )
        if timeout > 0 and not self.pending:
            self._long_poll = asyncio.get_running_loop().create_future()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(min(timeout, MAX_WAIT)):
                    await self._long_poll
            self._confirm(offset)  # an update that is numbered below the offset is swallowed
        batch = self.pending[: min(limit or MAX_BATCH, MAX_BATCH)]
        for update in batch:
            update.deliveries += 1
        return [update.to_json() for update in batch]

    def end_long_poll(self, error: ApiError | None = None) -> None:
        if self._long_poll is None or self._long_poll.done():
            return
        if error:
            self._long_poll.set_exception(error)
        else:
            self._long_poll.set_result(None)

    def _add(self, update: Update) -> None:
        self._updates.append(update)
        self.last = update
        self._arrival.set()
        self.end_long_poll()

    def _confirm(self, offset: int) -> None:
        pending = self.pending
        if offset < 0:
            confirmed = pending[:offset]
        else:
            confirmed = [update for update in pending if update.id < offset]
        for update in confirmed:
            update.acknowledged = update.deliveries > 0 or not update.is_repeat
