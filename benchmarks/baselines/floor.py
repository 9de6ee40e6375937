"""The floor: the least that a durable create, wait and answer can cost on Sayso's own stack.

Bare FastAPI and raw sqlite3, with no credentials, rules, timeline, events or outbox. It syncs
every commit, as Sayso does, and writes that arrive together share one.
"""

import asyncio
import json
import queue
import sqlite3
import threading
import uuid
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from benchmarks.baselines.web import serve


@dataclass(frozen=True)
class Write:
    statement: str
    values: tuple[str, ...]
    rows_changed: asyncio.Future[int]


class Store:
    def __init__(self, path: str) -> None:
        self._writer = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._writer.execute("PRAGMA journal_mode=WAL")
        self._writer.execute("PRAGMA synchronous=FULL")
        self._writer.execute("CREATE TABLE requests (id TEXT PRIMARY KEY, body TEXT, answer TEXT)")
        self._reader = sqlite3.connect(path, isolation_level=None)
        self._queue: queue.SimpleQueue[Write] = queue.SimpleQueue()
        threading.Thread(target=self._commit_in_groups, daemon=True).start()

    async def write(self, statement: str, *values: str) -> int:
        write = Write(statement, values, asyncio.get_running_loop().create_future())
        self._queue.put(write)
        return await write.rows_changed

    def answer_to(self, hitl_id: str) -> str | None:
        # A look-up by primary key costs less than a hop to another thread would.
        query = "SELECT answer FROM requests WHERE id = ?"
        answer: str | None = self._reader.execute(query, (hitl_id,)).fetchone()[0]
        return answer

    def _commit_in_groups(self) -> None:
        while True:
            group = [self._queue.get()]
            while not self._queue.empty():
                group.append(self._queue.get())
            self._writer.execute("BEGIN IMMEDIATE")
            counts = [self._writer.execute(each.statement, each.values).rowcount for each in group]
            self._writer.execute("COMMIT")
            group[0].rows_changed.get_loop().call_soon_threadsafe(_acknowledge, group, counts)


def _acknowledge(group: list[Write], counts: list[int]) -> None:
    for write, count in zip(group, counts, strict=True):
        if not write.rows_changed.cancelled():
            write.rows_changed.set_result(count)


class Floor:
    def __init__(self, path: str) -> None:
        self._store = Store(path)
        self._waiters: dict[str, asyncio.Future[str]] = {}

    async def create(self, body: dict[str, Any]) -> str:
        hitl_id = uuid.uuid4().hex
        statement = "INSERT INTO requests VALUES (?, ?, NULL)"
        await self._store.write(statement, hitl_id, json.dumps(body))
        return hitl_id

    async def wait(self, hitl_id: str) -> str:
        if answer := self._store.answer_to(hitl_id):
            return answer
        self._waiters[hitl_id] = asyncio.get_running_loop().create_future()
        return await self._waiters[hitl_id]

    async def answer(self, hitl_id: str, action: str) -> None:
        statement = "UPDATE requests SET answer = ? WHERE id = ? AND answer IS NULL"
        if not await self._store.write(statement, action, hitl_id):
            raise LookupError(f"{hitl_id} is not pending")
        if waiter := self._waiters.pop(hitl_id, None):
            waiter.set_result(action)


if __name__ == "__main__":
    serve(lambda path: nullcontext(Floor(path)))
