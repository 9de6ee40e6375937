"""Measure Sayso against its floor, and exit 1 if it misses a target."""

import argparse
import sys
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import uvloop

from benchmarks import options, servers
from benchmarks.comparison import Comparison
from benchmarks.load import measure_throughput, measure_wakes
from benchmarks.servers import Server
from benchmarks.startup import measure_starts

WARM_UP_SECONDS = 1.0


@dataclass
class Samples:
    cycles_per_second: list[float] = field(default_factory=list)
    cpu_ms: list[float] = field(default_factory=list)
    wake_ms: list[float] = field(default_factory=list)


async def run_rounds(pair: list[Server], args: argparse.Namespace) -> dict[Server, Samples]:
    samples = {server: Samples() for server in pair}
    for server in pair:
        await measure_throughput(server, args.clients, min(args.seconds, WARM_UP_SECONDS))
    for number in range(1, args.rounds + 1):
        # Taking turns to go first spreads the machine's drift over both.
        for server in pair if number % 2 else reversed(pair):
            throughput = await measure_throughput(server, args.clients, args.seconds)
            wakes = await measure_wakes(server, args.wakes)
            samples[server].cycles_per_second.append(throughput.cycles_per_second)
            samples[server].cpu_ms.append(throughput.server_cpu_ms)
            samples[server].wake_ms.extend(wakes)
            print(
                f"round {number}, {server.name}: {throughput.cycles_per_second:.0f} cycles/s, "
                f"wake {median(wakes):.1f} ms",
                file=sys.stderr,
            )
    return samples


def compare(args: argparse.Namespace, folder: Path) -> list[Comparison]:
    with servers.floor(folder) as floor_server, servers.sayso(folder) as sayso_server:
        samples = uvloop.run(run_rounds([floor_server, sayso_server], args))
        imports, commands = measure_starts(sayso_server, args.starts)
    floor, sayso = samples[floor_server], samples[sayso_server]
    throughput = f"cycles/s, {args.clients} clients"
    comparisons = [
        Comparison(throughput, floor.cycles_per_second, sayso.cycles_per_second, at_least=0.5),
        Comparison("answer to waiter awake, ms", floor.wake_ms, sayso.wake_ms, at_most=2),
        Comparison("confirm --detach, whole process, ms", imports, commands, at_most=2),
    ]
    if all(floor.cpu_ms):
        comparisons.append(Comparison("server CPU for a cycle, ms", floor.cpu_ms, sayso.cpu_ms))
    return comparisons


def parse_arguments() -> argparse.Namespace:
    parser = options.new_parser("cycle", __doc__)
    parser.add_argument("--rounds", type=int, default=5, help="turns that each server takes")
    parser.add_argument("--seconds", type=float, default=4, help="of load in each turn")
    parser.add_argument("--clients", type=int, default=32, help="cycling at once")
    parser.add_argument("--wakes", type=int, default=40, help="timed in each turn")
    parser.add_argument("--starts", type=int, default=11, help="of the command, timed")
    return options.parse(parser, positive=("rounds", "seconds", "clients", "wakes", "starts"))


def main() -> int:
    args = parse_arguments()
    with options.scratch_folder(args.folder) as folder:
        comparisons = compare(args, folder)
    print(f"{'median':<36}{'floor':>9}{'Sayso':>9}{'ratio':>8}  target")
    print(*comparisons, sep="\n")
    return 0 if all(comparison.holds for comparison in comparisons) else 1


if __name__ == "__main__":
    sys.exit(main())
