"""The clients. The same code drives Sayso and every baseline."""

import asyncio
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from benchmarks.connections import Connect, Connection, with_httpx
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

    asker: Connection
    person: Connection

    async def create(self, **fields: object) -> str:
        headers = {"Idempotency-Key": uuid.uuid4().hex}
        row = await self.asker.call("POST", "/v1/requests", REQUEST | fields, headers)
        return f"/v1/requests/{row['hitlId']}"

    async def answer(self, path: str) -> None:
        await self.person.call("POST", f"{path}/answer", {"actionId": "approve"})

    async def cycle(self) -> None:
        path = await self.create()
        await asyncio.gather(approval_of(path, self.asker), self.answer(path))

    async def wake_ms(self, path: str, approve: Callable[[str], Awaitable[None]]) -> float:
        """From just before an approval is sent until the parked waiter has it."""
        waiter = asyncio.create_task(approval_of(path, self.asker))
        await asyncio.sleep(PARKING_SECONDS)
        sent_at = time.perf_counter()
        await approve(path)
        return 1000 * (await waiter - sent_at)


async def approval_of(path: str, asker: Connection) -> float:
    """Wait, and return the time at which the approval arrived."""
    row = await asker.call("GET", f"{path}?wait=300")
    if not row["outcome"] or row["outcome"]["verdict"] != "approved":
        raise RuntimeError(f"A wait ended without the approval: {row}")
    return time.perf_counter()


@asynccontextmanager
async def connected(server: Server, connect: Connect = with_httpx) -> AsyncIterator[Pair]:
    async with connect(server, ASKING_KEY) as asker, connect(server, PERSON_KEY) as person:
        yield Pair(asker, person)


@dataclass(frozen=True)
class Throughput:
    cycles_per_second: float
    server_cpu_ms: float


async def measure_throughput(
    server: Server, connect: Connect, clients: int, seconds: float
) -> Throughput:
    async with AsyncExitStack() as stack:
        pairs = [
            await stack.enter_async_context(connected(server, connect)) for _ in range(clients)
        ]
        await asyncio.gather(*(pair.cycle() for pair in pairs))  # Opens every connection.
        started, cpu_before = time.perf_counter(), server.cpu_seconds()
        counts = await asyncio.gather(*(_cycle_until(pair, started + seconds) for pair in pairs))
        elapsed, cpu = time.perf_counter() - started, server.cpu_seconds() - cpu_before
    return Throughput(sum(counts) / elapsed, 1000 * cpu / sum(counts))


async def measure_wakes(server: Server, count: int) -> list[float]:
    async with connected(server) as pair:
        await pair.cycle()
        return [await pair.wake_ms(await pair.create(), pair.answer) for _ in range(count)]


async def _cycle_until(pair: Pair, deadline: float) -> int:
    cycles = 0
    while not cycles or time.perf_counter() < deadline:
        await pair.cycle()
        cycles += 1
    return cycles
