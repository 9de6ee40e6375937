"""The floor: the least that a durable create, wait and answer can cost on Sayso's own stack.

Bare FastAPI and raw sqlite3, with no credentials, rules, timeline, events or outbox. It syncs
every commit, as Sayso does, and writes that arrive together share one.
"""

import asyncio
import contextlib
import json
import queue
import sqlite3
import sys
import threading
import uuid
from dataclasses import dataclass
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse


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

    def read(self, hitl_id: str) -> Any:
        # A look-up by primary key costs less than a hop to another thread would.
        query = "SELECT answer FROM requests WHERE id = ?"
        return self._reader.execute(query, (hitl_id,)).fetchone()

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


def _row(hitl_id: str, answer: str | None, status: int = 200) -> JSONResponse:
    outcome = None
    if answer is not None:
        outcome = {"verdict": "approved" if answer == "approve" else "denied"}
    return JSONResponse({"hitlId": hitl_id, "outcome": outcome}, status)


def make_app(store: Store) -> FastAPI:
    app = FastAPI()
    waiters: dict[str, asyncio.Future[str]] = {}

    @app.get("/readyz")
    async def ready() -> JSONResponse:
        return JSONResponse({})

    @app.post("/v1/requests")
    async def create(request: Request) -> JSONResponse:
        hitl_id = uuid.uuid4().hex
        body = json.dumps(await request.json())
        await store.write("INSERT INTO requests VALUES (?, ?, NULL)", hitl_id, body)
        return _row(hitl_id, None, 201)

    @app.get("/v1/requests/{hitl_id}")
    async def read(hitl_id: str, wait: float = 0) -> JSONResponse:
        stored = store.read(hitl_id)
        if stored is None:
            return JSONResponse({}, 404)
        (answer,) = stored
        if answer is None and wait:
            waiters[hitl_id] = asyncio.get_running_loop().create_future()
            with contextlib.suppress(TimeoutError):
                answer = await asyncio.wait_for(waiters[hitl_id], wait)
            del waiters[hitl_id]
        return _row(hitl_id, answer)

    @app.post("/v1/requests/{hitl_id}/answer")
    async def decide(hitl_id: str, request: Request) -> JSONResponse:
        answer = (await request.json())["actionId"]
        statement = "UPDATE requests SET answer = ? WHERE id = ? AND answer IS NULL"
        if not await store.write(statement, answer, hitl_id):
            return JSONResponse({}, 409)
        if (waiter := waiters.get(hitl_id)) and not waiter.done():
            waiter.set_result(answer)
        return _row(hitl_id, answer)

    return app


if __name__ == "__main__":
    database, port = sys.argv[1:]
    uvicorn.run(
        make_app(Store(database)),
        host="127.0.0.1",
        port=int(port),
        loop="uvloop",
        http="httptools",
        access_log=False,
        log_level="warning",
    )
