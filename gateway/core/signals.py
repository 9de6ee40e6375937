"""Waking whatever waits for a change, so that nothing has to poll."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

CONFIG = "config"  # a saved config is in force, so a caller may have lost its rights
EVENTS = "events"
IDLE_STREAMS = "idle streams"  # one more event stream has caught up
POSTS = "posts"  # a job that may have posted to a chat has ended
READERS = "readers"  # someone may read more requests than before
REPLICAS = "replicas"  # who is there, or who leads what, may have changed
STEPS = "steps"  # this replica has stored steps. The others are not told


def request_topic(request_id: str) -> str:
    return f"request:{request_id}"


def tree_topic(tree: str) -> str:
    return f"tree:{tree}"


class Signals:
    """Within one process. `AppContext.write` carries topics on to the other replicas."""

    def __init__(self) -> None:
        self._watchers: dict[str, set[asyncio.Event]] = {}
        self.draining = False  # it will stop soon, but still serves
        self.closing = False
        # The outbox's worker sets this. A command has no worker, and so wakes none.
        self.wake_queue: Callable[[str], None] = lambda name: None

    def send(self, topics: Iterable[str]) -> None:
        for topic in topics:
            for changed in self._watchers.get(topic, ()):
                changed.set()

    def wake(self, topics: Iterable[str], queue_names: Iterable[str]) -> None:
        self.send(topics)
        for queue_name in queue_names:
            self.wake_queue(queue_name)

    def wake_all(self) -> None:
        """Make all who wait look again."""
        self.send(self._watchers)

    def replicas_changed(self) -> None:
        self.send([REPLICAS])

    def close(self) -> None:
        """End every wait, so that the server can stop."""
        self.closing = True
        self.wake_all()

    @contextmanager
    def watching(self, *topics: str) -> Iterator[asyncio.Event]:
        """Start watching before you look, so that no change falls between the two."""
        changed = asyncio.Event()
        for topic in topics:
            self._watchers.setdefault(topic, set()).add(changed)
        try:
            yield changed
        finally:
            for topic in topics:
                self._watchers[topic].discard(changed)
                if not self._watchers[topic]:
                    del self._watchers[topic]

    async def wait(self, changed: asyncio.Event, seconds: float) -> bool:
        """False if the time ran out or the server is stopping."""
        if self.closing or seconds <= 0:
            return False
        try:
            async with asyncio.timeout(seconds):
                await changed.wait()
        except TimeoutError:
            return False
        changed.clear()
        return not self.closing

    async def look_until(
        self,
        topic: str,
        look: Callable[[], Awaitable[T]],
        done: Callable[[T], bool],
        seconds: float,
    ) -> T:
        """Look now and after each change, until `done` or the time is up. Returns the last look."""
        clock = asyncio.get_running_loop().time
        deadline = clock() + seconds
        with self.watching(topic, CONFIG) as changed:
            seen = await look()
            while not done(seen) and await self.wait(changed, deadline - clock()):
                seen = await look()
            return seen
