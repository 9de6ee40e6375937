"""Work that one caller could have too much of. A key and its agents do one piece at a time."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Protocol, TypeVar
from weakref import WeakValueDictionary

from anyio import to_process
from pydantic import BaseModel

from gateway.model.actors import Actor, AgentActor
from gateway.model.errors import RateLimitedError

T = TypeVar("T")

MOST_LISTS = 16
# Whatever is smaller takes a few milliseconds at worst, which is not worth a hop to a thread.
LARGE_CHARACTERS = 4000
_CHARACTERS_FOR_A_VALUE = 20  # each costs about as much as these, however short it is
# Starting a process takes most of a second, which only this much text can be worth.
_HUGE_CHARACTERS = 120_000

_loop: ContextVar[asyncio.AbstractEventLoop] = ContextVar("loop")  # on a thread of `HeavyWork.run`


class Runner(Protocol):
    def __call__(self, work: Callable[[], T], /) -> Awaitable[T]: ...


async def _run_on_the_spot(work: Callable[[], T]) -> T:
    return work()


class HeavyWork:
    """One replica's. Lists and large bodies have separate turns, so no write waits for a list."""

    def __init__(self) -> None:
        self._turns: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()
        self._lists: Counter[str] = Counter()

    async def run(self, actor: Actor, work: Callable[[], T]) -> T:
        """Run it on a thread, once the caller's earlier work has ended."""
        async with self._turn("run", actor):
            return await asyncio.to_thread(_with_loop, asyncio.get_running_loop(), work)

    def runner_for(self, subject: object, actor: Actor) -> Runner:
        """For work that grows with its subject. It runs on the spot if that is small."""
        return partial(self.run, actor) if is_large(subject) else _run_on_the_spot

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


def apart_if_huge(function: Callable[..., T], subject: object, *more: object) -> T:
    """In heavy work, call it in another process, as a busy thread keeps the GIL from others."""
    loop = _loop.get(None)
    if loop is None or not is_large(subject, _HUGE_CHARACTERS):
        return function(subject, *more)
    call = to_process.run_sync(function, subject, *more, cancellable=True)
    return asyncio.run_coroutine_threadsafe(call, loop).result()


def _with_loop(loop: asyncio.AbstractEventLoop, work: Callable[[], T]) -> T:
    _loop.set(loop)
    return work()


def is_large(subject: object, characters: int = LARGE_CHARACTERS) -> bool:
    """For a JSON value or shape. It looks no further than it must, so it is always quick."""
    room, unseen = characters, [subject]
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
