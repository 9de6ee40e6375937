"""What one asker's worst does to another. The one is the key `hog`, and the other is `asker`."""

import asyncio
import json
import re
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, closing
from pathlib import Path
from statistics import mean
from typing import Any

import httpx
import uvloop

from benchmarks import history, servers
from benchmarks.comparison import Comparison
from benchmarks.connections import Connection, RefusedError, with_socket
from benchmarks.effort import Effort
from benchmarks.load import REQUEST, connected, measure_throughput
from benchmarks.servers import ASKING_KEY, PERSON_KEY, Server

HOG_KEY = secrets.token_urlsafe(24)
KEYS = [
    {"name": "asker", "token": ASKING_KEY},
    {"name": "hog", "token": HOG_KEY},
    {"name": "owner", "token": PERSON_KEY, "person": "owner"},
]
SEARCHES = 48
IDLE_STREAMS = 100
UNREAD_STREAMS = 20
_DEADLINE_MARGIN_MS = 6  # for each request that must be opened before its deadline


def large_bodies() -> dict[str, dict[str, Any]]:
    options = [{"label": str(n), "description": "token=abcd1 " * 817} for n in range(48)]
    widget = {
        "file": "ui://engine/review",
        "input": {"items": ["a"], "more": [f"{n % 100:02}" for n in range(200_000)]},
    }
    return {
        "941 kB of secrets": {
            "kind": "question",
            "questions": [{"question": it, "options": options} for it in ("Which?", "And?")],
        },
        "a widget of 200,000 strings": {
            **REQUEST,
            "actions": [{"id": "review", "label": "Review", "style": "success", "widget": widget}],
        },
    }


def compare(folder: Path, effort: Effort) -> list[Comparison]:
    rows: list[Comparison] = []
    for measure in (_large_bodies, _idle_streams, _unread_streams, _deadlines):
        with servers.sayso(folder / measure.__name__, keys=KEYS) as sayso:
            rows += uvloop.run(measure(sayso, effort))
    stored = history.deploy(folder / "searches", 2 * effort.small, effort.pending)
    with servers.sayso(stored.parent, keys=KEYS) as sayso:
        return rows + uvloop.run(_searches(sayso, effort))


def _allowed(measure: str, most: float, measured: list[float]) -> Comparison:
    return Comparison(measure, [most], measured, at_most=1, beside="allowed")


@asynccontextmanager
async def _repeating(load: Callable[[], Awaitable[None]], clients: int) -> AsyncIterator[None]:
    is_over = False

    async def repeat() -> None:
        while not is_over:
            await load()

    async with asyncio.TaskGroup() as tasks:
        for _ in range(clients):
            tasks.create_task(repeat())
        yield
        is_over = True


async def _times_ms(call: Callable[[], Awaitable[object]], seconds: float) -> list[float]:
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while not times or time.perf_counter() < deadline:
        started = time.perf_counter()
        await call()
        times.append(1000 * (time.perf_counter() - started))
    return times


async def _cycle_ms(server: Server, effort: Effort) -> list[float]:
    """The mean of each turn, as a median would hide a few long stops."""
    async with connected(server, with_socket) as pair:
        return [mean(await _times_ms(pair.cycle, effort.seconds)) for _ in range(effort.rounds)]


@asynccontextmanager
async def _posting(server: Server, body: object) -> AsyncIterator[None]:
    """The hog posts it and reads it, again and again. Parsing would stop this process too."""
    content = json.dumps(body, separators=(",", ":"))
    headers = {"Authorization": f"Bearer {HOG_KEY}"}
    async with httpx.AsyncClient(headers=headers, trust_env=False, timeout=60) as http:

        async def post() -> None:
            reply = await http.post(f"{server.url}/v1/requests", content=content)
            if not reply.is_success:
                raise RefusedError("A large body", reply.status_code, reply.content)
            request_id = re.findall(r"hitl_\w+", reply.text[:100])[0]
            await http.get(f"{server.url}/v1/requests/{request_id}?wait=0.001")

        async with _repeating(post, 1):
            yield


async def _large_bodies(server: Server, effort: Effort) -> list[Comparison]:
    alone, rows = await _cycle_ms(server, effort), []
    for name, body in large_bodies().items():
        async with _posting(server, body), with_socket(server, ASKING_KEY) as other:

            async def probe() -> None:
                await other.call("GET", "/healthz")
                await asyncio.sleep(0.001)

            longest = max(await _times_ms(probe, effort.rounds * effort.seconds))
            beside_it = await _cycle_ms(server, effort)
        rows += [
            _allowed(f"{name}, again and again: longest stop of the loop, ms", 50, [longest]),
            Comparison("and another's cycle, ms", alone, beside_it, at_most=3, beside="alone"),
        ]
    return rows


async def _searches(server: Server, effort: Effort) -> list[Comparison]:
    async def search() -> None:
        try:
            async with with_socket(server, PERSON_KEY) as owner:
                await owner.call("GET", "/v1/requests?q=zq")  # too short for the index
        except RefusedError as refusal:
            if refusal.status != 429:
                raise
            await asyncio.sleep(1)

    alone = await _cycle_ms(server, effort)
    async with _repeating(search, SEARCHES):
        beside_them = await _cycle_ms(server, effort)
    measure = f"{SEARCHES} searches of {2 * effort.small:,} requests at once: another's cycle, ms"
    return [Comparison(measure, alone, beside_them, at_most=3, beside="alone")]


@asynccontextmanager
async def _streams(server: Server, count: int, more: str = "") -> AsyncIterator[None]:
    """The hog's event streams. Nothing but the start of each is read."""
    head = f"GET /v1/events HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {HOG_KEY}\r\n{more}\r\n"
    async with AsyncExitStack() as stack:
        for _ in range(count):
            reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
            stack.enter_context(closing(writer)).write(head.encode())
            await reader.readuntil(b"retry:")
        yield


async def _idle_streams(server: Server, effort: Effort) -> list[Comparison]:
    async def cpu_ms() -> float:
        return (await measure_throughput(server, with_socket, 1, effort.seconds)).server_cpu_ms

    none, many = [], []
    for _ in range(effort.rounds):
        none.append(await cpu_ms())
        async with _streams(server, IDLE_STREAMS):
            many.append(await cpu_ms())
    measure = f"{IDLE_STREAMS} event streams that may read nothing: CPU for a cycle, ms"
    return [Comparison(measure, none, many, at_most=2, beside="with none")]


async def _unread_streams(server: Server, effort: Effort) -> list[Comparison]:
    async with with_socket(server, HOG_KEY) as hog:
        for _ in range(10 * effort.calls):
            await hog.call("POST", "/v1/requests", {**REQUEST, "message": "word " * 20_000})
    before = servers.resident_mib(server.pid)
    async with _streams(server, UNREAD_STREAMS, "Last-Event-ID: 0\r\n"):
        await asyncio.sleep(effort.rounds * effort.seconds)
        each = (servers.resident_mib(server.pid) - before) / UNREAD_STREAMS
    return [_allowed("an event stream that is resumed and never read, MiB", 2, [each])]


async def _deadlines(server: Server, effort: Effort) -> list[Comparison]:
    due_at = time.time() + 1 + effort.flood * _DEADLINE_MARGIN_MS / 1000
    numbers = iter(range(effort.flood))

    async def open_due(connection: Connection, moment: float) -> str:
        body = {**REQUEST, "expiresInMs": round(1000 * (moment - time.time()))}
        return str((await connection.call("POST", "/v1/requests", body))["hitlId"])

    async def open_some() -> None:
        async with with_socket(server, HOG_KEY) as hog:
            for number in numbers:
                await open_due(hog, due_at + number / effort.flood)

    await asyncio.gather(*(open_some() for _ in range(effort.clients)))
    async with with_socket(server, ASKING_KEY) as other:
        await other.call("GET", f"/v1/requests/{await open_due(other, due_at + 1)}?wait=300")
        late_ms = 1000 * (time.time() - due_at - 1)
    measure = f"{effort.flood:,} deadlines in a second: another's waiter is late by, ms"
    return [_allowed(measure, 2000, [late_ms])]
