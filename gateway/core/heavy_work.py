"""Work that one caller could have too much of. A key and its agents do one piece at a time."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar
from weakref import WeakValueDictionary

from pydantic import BaseModel

from gateway.model.actors import Actor, AgentActor
from gateway.model.errors import RateLimitedError

T = TypeVar("T")

MOST_LISTS = 16
# Whatever is smaller takes a few milliseconds at worst, which is not worth a hop to a thread.
LARGE_CHARACTERS = 4000
_CHARACTERS_FOR_A_VALUE = 20  # each costs about as much as these, however short it is


class HeavyWork:
    """One replica's. Lists and large bodies have separate turns, so no write waits for a list."""

    def __init__(self) -> None:
        self._turns: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()
        self._lists: Counter[str] = Counter()

    async def run(self, actor: Actor, work: Callable[[], T]) -> T:
        """Run it on a thread, once the caller's earlier work has ended."""
        async with self._turn("run", actor):
            return await asyncio.to_thread(work)

    async def run_on(self, subject: object, actor: Actor, work: Callable[[], T]) -> T:
        """For work that grows with its subject. It runs on the spot if that is small."""
        return await self.run(actor, work) if is_large(subject) else work()

    def turn_to_scan(self, actor: Actor) -> asyncio.Lock:
        return self._turn("scan", actor)

    def turn_to_follow(self, actor: Actor) -> asyncio.Lock:
        """For an event stream to read its next batch."""
        return self._turn("follow", actor)

    @contextmanager
    def one_more_list(self, actor: Actor) -> Iterator[None]:
        caller = _caller_behind(actor)
        if self._lists[caller] >= MOST_LISTS:
            raise RateLimitedError(
                f"You have {MOST_LISTS} lists, searches or reports under way, which is the limit. "
                "Try again when some have finished.",
                detail={"limit": "listsUnderWay"},
            )
        self._lists[caller] += 1
        try:
            yield
        finally:
            self._lists[caller] -= 1

    def _turn(self, purpose: str, actor: Actor) -> asyncio.Lock:
        return self._turns.setdefault((purpose, _caller_behind(actor)), asyncio.Lock())


def is_large(subject: object) -> bool:
    """For a JSON value or shape. It looks no further than it must, so it is always quick."""
    room, unseen = LARGE_CHARACTERS, [subject]
    while unseen and room >= 0:
        value = unseen.pop()
        if isinstance(value, str):
            room -= len(value)
        elif isinstance(value, BaseModel):
            unseen += filter(None, vars(value).values())
        elif isinstance(value, (dict, list, tuple)):
            room -= _CHARACTERS_FOR_A_VALUE * len(value)
            if room >= 0:
                unseen += (*value, *value.values()) if isinstance(value, dict) else value
    return room < 0


def _caller_behind(actor: Actor) -> str:
    """So that making agents buys no turns."""
    if actor.key:
        return f"key:{actor.key.name}"
    return actor.agent.owner if isinstance(actor, AgentActor) else actor.name
