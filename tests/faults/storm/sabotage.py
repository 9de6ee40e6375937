"""Ways to break durability on purpose, each applied to a gateway on SQLite before it starts."""

import asyncio
import sqlite3
from contextlib import closing

from gateway.frontends.chat.desk import ChatDesk
from gateway.ports.desk import Reaction

_LATER_SECONDS = 60


def acknowledge_first(folder):
    """A press is acknowledged at once, and stored later."""
    store = ChatDesk.press

    async def press(desk, press):
        loop = asyncio.get_running_loop()
        loop.call_later(_LATER_SECONDS, lambda: loop.create_task(store(desk, press)))
        return Reaction()

    ChatDesk.press = press


def drop_follow_ups(folder):
    """An answer's jobs are forgotten at a restart, as if they had been queued in memory."""
    for path in folder.glob("data/*.db"):
        with closing(sqlite3.connect(path)) as db, db:
            closed = "SELECT id FROM requests WHERE status != 'pending'"
            db.execute(f"DELETE FROM outbox WHERE request_id IN ({closed})")


def keep_nothing(folder):
    """No commit has reached the disk."""
    for path in folder.glob("data/*.db*"):
        path.unlink()


SABOTAGES = {each.__name__: each for each in (acknowledge_first, drop_follow_ups, keep_nothing)}
