"""The clients. The same code drives the floor and Sayso."""

import asyncio
import ssl
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

import httpx

from benchmarks.servers import ASKING_KEY, PERSON_KEY, Server

REQUEST = {
    "kind": "approval",
    "title": "Deploy v2 to production?",
    "message": "All checks passed on the release branch.",
    "operation": "./deploy.sh v2 --region eu-west-1",
    "blocking": True,
}
PARKING_SECONDS = 0.03


@dataclass(frozen=True)
class Pair:
    """An asker and the person who answers it, each on one connection."""

    asker: httpx.AsyncClient
    person: httpx.AsyncClient

    async def create(self) -> str:
        headers = {"Idempotency-Key": uuid.uuid4().hex}
        response = await self.asker.post("/v1/requests", json=REQUEST, headers=headers)
        return f"/v1/requests/{response.raise_for_status().json()['hitlId']}"

    async def wait(self, path: str) -> float:
        """Return the time at which the approval arrived."""
        response = await self.asker.get(path, params={"wait": 30})
        awake_at = time.perf_counter()
        outcome = response.raise_for_status().json()["outcome"]
        if not outcome or outcome["verdict"] != "approved":
            raise RuntimeError(f"A wait ended without the approval: {response.text}")
        return awake_at

    async def answer(self, path: str) -> None:
        response = await self.person.post(f"{path}/answer", json={"actionId": "approve"})
        response.raise_for_status()

    async def cycle(self) -> None:
        path = await self.create()
        await asyncio.gather(self.wait(path), self.answer(path))


@dataclass(frozen=True)
class Throughput:
    cycles_per_second: float
    server_cpu_ms: float


async def measure_throughput(server: Server, clients: int, seconds: float) -> Throughput:
    async with AsyncExitStack() as stack:
        pairs = [await stack.enter_async_context(_connected(server)) for _ in range(clients)]
        await asyncio.gather(*(pair.cycle() for pair in pairs))  # Opens every connection.
        started, cpu_before = time.perf_counter(), server.cpu_seconds()
        counts = await asyncio.gather(*(_cycle_until(pair, started + seconds) for pair in pairs))
        elapsed, cpu = time.perf_counter() - started, server.cpu_seconds() - cpu_before
    return Throughput(sum(counts) / elapsed, 1000 * cpu / sum(counts))


async def measure_wakes(server: Server, count: int) -> list[float]:
    """Milliseconds from sending an answer until the parked waiter has it, on an idle server."""
    samples = []
    async with _connected(server) as pair:
        await pair.cycle()
        for _ in range(count):
            path = await pair.create()
            waiter = asyncio.create_task(pair.wait(path))
            await asyncio.sleep(PARKING_SECONDS)
            sent_at = time.perf_counter()
            await pair.answer(path)
            samples.append(1000 * (await waiter - sent_at))
    return samples


async def _cycle_until(pair: Pair, deadline: float) -> int:
    cycles = 0
    while not cycles or time.perf_counter() < deadline:
        await pair.cycle()
        cycles += 1
    return cycles


@asynccontextmanager
async def _connected(server: Server) -> AsyncIterator[Pair]:
    async with _http(server, ASKING_KEY) as asker, _http(server, PERSON_KEY) as person:
        yield Pair(asker, person)


def _http(server: Server, key: str) -> httpx.AsyncClient:
    # A shared pool of 64 connections would cost httpx more than the servers' own work.
    return httpx.AsyncClient(
        base_url=server.url,
        headers={"Authorization": f"Bearer {key}"},
        limits=httpx.Limits(max_connections=1),
        verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        trust_env=False,
        timeout=60,
    )
