"""Durable creates, waits and answers under load, beside the floor, LangGraph and DBOS."""

import math
from pathlib import Path

import uvloop

from benchmarks import postgres, servers
from benchmarks.comparison import Comparison, in_turns
from benchmarks.connections import Connect, with_httpx, with_socket
from benchmarks.effort import Effort
from benchmarks.load import Throughput, measure_throughput, measure_wakes
from benchmarks.servers import Server

_WARM_UP_SECONDS = 1.0


def beside_the_floor(folder: Path, effort: Effort) -> list[Comparison]:
    with servers.floor(folder) as floor, servers.sayso(folder) as sayso:
        loaded = uvloop.run(
            _under_load("SQLite", floor, sayso, effort, at_least=0.45, most_cpu=2.3)
        )
        return [*loaded, uvloop.run(_wakes(floor, sayso, effort))]


def beside_langgraph(folder: Path, effort: Effort) -> list[Comparison]:
    with (
        servers.baseline("LangGraph", "on_langgraph", str(folder / "graph.db"), folder) as baseline,
        servers.sayso(folder) as sayso,
    ):
        return uvloop.run(_under_load("SQLite", baseline, sayso, effort, at_least=3))


def beside_dbos(folder: Path, effort: Effort) -> list[Comparison]:
    with (
        postgres.running(folder, "dbos", "sayso") as (theirs, ours),
        servers.baseline("DBOS", "on_dbos", theirs, folder) as baseline,
        servers.sayso(folder, database=ours) as sayso,
    ):
        return uvloop.run(_under_load("PostgreSQL", baseline, sayso, effort, at_least=3))


async def _under_load(
    database: str,
    baseline: Server,
    sayso: Server,
    effort: Effort,
    *,
    at_least: float,
    most_cpu: float = math.inf,
) -> list[Comparison]:
    sides: list[tuple[Server, Connect]] = [
        (server, connect) for connect in (with_httpx, with_socket) for server in (baseline, sayso)
    ]
    turns: dict[tuple[Server, Connect], list[Throughput]] = {side: [] for side in sides}
    for server in (baseline, sayso):
        seconds = min(effort.seconds, _WARM_UP_SECONDS)
        await measure_throughput(server, with_socket, effort.clients, seconds)
    for side in in_turns(sides, effort.rounds):
        turns[side].append(await measure_throughput(*side, effort.clients, effort.seconds))

    def compare(measure: str, connect: Connect, figure: str, **target: float) -> Comparison:
        theirs = [getattr(turn, figure) for turn in turns[baseline, connect]]
        ours = [getattr(turn, figure) for turn in turns[sayso, connect]]
        return Comparison(f"{database}: {measure}", theirs, ours, beside=baseline.name, **target)

    clients = effort.clients
    return [
        compare(
            f"cycles/s, {clients} bare sockets", with_socket, "cycles_per_second", at_least=at_least
        ),
        compare("server CPU for a cycle, ms", with_socket, "server_cpu_ms", at_most=most_cpu),
        compare(f"cycles/s, {clients} httpx clients", with_httpx, "cycles_per_second"),
    ]


async def _wakes(floor: Server, sayso: Server, effort: Effort) -> Comparison:
    wakes: dict[Server, list[float]] = {floor: [], sayso: []}
    for server in in_turns([floor, sayso], effort.rounds):
        wakes[server] += await measure_wakes(server, effort.calls)
    measure = "answer to waiter awake, ms"
    return Comparison(measure, wakes[floor], wakes[sayso], at_most=2, beside=floor.name)
