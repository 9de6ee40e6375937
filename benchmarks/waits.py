"""What it costs to hold many waits open, each on its own request and connection."""

import asyncio
import resource
import time
from contextlib import AsyncExitStack
from pathlib import Path

import uvloop

from benchmarks import servers
from benchmarks.comparison import Comparison
from benchmarks.connections import with_socket
from benchmarks.effort import Effort
from benchmarks.load import Pair, approval_of, connected
from benchmarks.servers import ASKING_KEY, Server

_MOST_MIB = 450
_MOST_IDLE_PERCENT = 1


def compare(folder: Path, effort: Effort) -> list[Comparison]:
    with servers.sayso(folder) as server:
        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        mib, idle = uvloop.run(_measure(server, effort))
    waits = f"{effort.waits:,} open waits"
    return [
        Comparison(f"{waits}: peak memory, MiB", [_MOST_MIB], [mib], at_most=1, beside="allowed"),
        Comparison(
            f"{waits}: idle, % of a core", [_MOST_IDLE_PERCENT], idle, at_most=1, beside="allowed"
        ),
    ]


async def _measure(server: Server, effort: Effort) -> tuple[float, list[float]]:
    async with AsyncExitStack() as stack:

        async def wait_on_new(pair: Pair) -> tuple[str, asyncio.Task[float]]:
            path = await pair.create()
            asker = await stack.enter_async_context(with_socket(server, ASKING_KEY))
            return path, asyncio.create_task(approval_of(path, asker))

        async def open_share(count: int) -> list[tuple[str, asyncio.Task[float]]]:
            async with connected(server, with_socket) as pair:
                return [await wait_on_new(pair) for _ in range(count)]

        async def approve_share(share: list[tuple[str, asyncio.Task[float]]]) -> None:
            async with connected(server, with_socket) as pair:
                for path, waiter in share:
                    await pair.answer(path)
                    await waiter

        sizes = [len(range(first, effort.waits, effort.clients)) for first in range(effort.clients)]
        shares = await asyncio.gather(*map(open_share, sizes))
        await asyncio.sleep(effort.seconds)  # for the last of them to park
        idle = [await _busy_percent(server, 2 * effort.seconds) for _ in range(effort.rounds)]
        await asyncio.gather(*map(approve_share, shares))  # which proves that all were held
        return servers.peak_mib(server.pid), idle


async def _busy_percent(server: Server, seconds: float) -> float:
    started, cpu_before = time.perf_counter(), server.cpu_seconds()
    await asyncio.sleep(seconds)
    return 100 * (server.cpu_seconds() - cpu_before) / (time.perf_counter() - started)
