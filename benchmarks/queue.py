"""Measure the queue at two sizes of history, and exit 1 if it misses a target."""

import asyncio
import json
import re
import secrets
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl

from benchmarks import history, options
from benchmarks.servers import SAYSO
from gateway.api.queue import Listing
from gateway.app.deployment import Deployment
from gateway.app.wiring import assembled
from gateway.rules.queries import parse_query
from gateway.services.core import Core
from gateway.services.credentials import Credentials
from gateway.services.queue import Queue

READERS = ("owner", "member", "asker")
TOKENS = {name: secrets.token_urlsafe(24) for name in (*READERS, "second", "third")}
SORTS = ("oldest", "newest", "expiry", "risk", "decided")
FILTERS = (
    "",
    "status=pending",
    "status=cancelled",
    "kind=question",
    "producer=producer-3",
    "producer=nobody",
    "tag=tag-1&tag=tag-2",
    "agentId=agent-7",
    "runId=run-100",
    "stuck=true",
    "closesWithinHours=24",
    "window=yesterday",
    "window=7d",
)
SCANS = ("facets=true", "facets=true&status=pending", "facets=true&runId=run-100", "q=nowhere")

MOST_PAGE_GROWTH = 2.0
SCAN_ALLOWANCE = 1.5  # over linear growth: the larger database fits the processor's caches worse
MOST_MEMORY_GROWTH = 1.2


@dataclass(frozen=True)
class Result:
    name: str
    small: float
    large: float
    most_growth: float

    @property
    def growth(self) -> float:
        return self.large / self.small

    @property
    def holds(self) -> bool:
        return self.growth <= self.most_growth

    def __str__(self) -> str:
        figures = f"{self.small:9.1f}{self.large:9.1f}{self.growth:7.2f}"
        verdict = "met" if self.holds else "MISSED"
        return f"{self.name:<52}{figures}  at most {self.most_growth:g}: {verdict}"


def deploy(folder: Path, total: int, pending: int) -> Path:
    people = [{"name": "owner", "owner": True}, {"name": "member"}]
    keys = [{"name": name, "token": token} for name, token in TOKENS.items()]
    for key in keys[: len(people)]:
        key["person"] = key["name"]
    (folder / "brain").mkdir(parents=True)
    path = folder / "config.yaml"
    path.write_text(json.dumps({"dataDir": "data", "people": people, "keys": keys}))
    print(f"Storing {total:,} requests.", file=sys.stderr)
    history.seed(path, total, pending)
    return path


async def page_ms(core: Core, reader: str, query_string: str, pages: int) -> float:
    """Processor time for each of the first pages, from the query string to the reply's JSON."""
    actor = await Credentials(core).authenticate(TOKENS[reader])
    started, read, cursor = time.process_time(), 0, ""
    while read < pages and (cursor or not read):
        query = parse_query([*parse_qsl(query_string), ("cursor", cursor)])
        page, rows = await Queue(core).rows(actor, query)
        Listing(items=rows, next_cursor=page.next_cursor, facets=page.facets).model_dump_json()
        read, cursor = read + 1, page.next_cursor or ""
    return (time.process_time() - started) * 1000 / read


async def compare(
    cores: tuple[Core, Core], reader: str, query: str, *, pages: int, rounds: int
) -> tuple[float, float]:
    """The best round of each. The sizes take turns, so that the machine's drift falls on both."""
    times = [[await page_ms(core, reader, query, pages) for core in cores] for _ in range(rounds)]
    small, large = map(min, zip(*times, strict=True))
    return small, large


async def measure_reads(configs: list[Path], rounds: int, scale: float) -> list[Result]:
    results = []
    async with (
        assembled(Deployment.load(configs[0])) as small,
        assembled(Deployment.load(configs[1])) as large,
    ):
        cores = small.core, large.core
        for reader in READERS:
            for query in (f"sort={sort}&{rest}".rstrip("&") for rest in FILTERS for sort in SORTS):
                times = await compare(cores, reader, query, pages=2, rounds=rounds)
                results.append(Result(f"{reader}: {query}", *times, MOST_PAGE_GROWTH))
                print(results[-1], flush=True)
            for query in SCANS:
                times = await compare(cores, reader, query, pages=1, rounds=min(rounds, 3))
                results.append(Result(f"{reader}: {query}", *times, scale * SCAN_ALLOWANCE))
                print(results[-1], flush=True)
    return results


def export_peak(config: Path, window: str) -> tuple[int, float]:
    """How many rows `sayso export` wrote, and its peak memory in MiB, which only Linux tells."""
    command = [SAYSO, "export", "--config", str(config), "--sort=decided", "--window", window]
    rows, peak_kib = 0, 0
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        for rows, _ in enumerate(process.stdout or (), 1):
            if rows % 500 == 0:
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak_kib = max([peak_kib, *map(int, re.findall(r"VmHWM:\s*(\d+)", status))])
    if process.returncode:
        raise RuntimeError("sayso export failed")
    return rows, peak_kib / 1024


def measure_export(config: Path) -> Result:
    (few, small), (many, large) = export_peak(config, "7d"), export_peak(config, "30d")
    return Result(f"export, MiB for {few:,} and {many:,} rows", small, large, MOST_MEMORY_GROWTH)


def main() -> int:
    parser = options.new_parser("queue", __doc__)
    parser.add_argument("--small", type=int, default=100_000, help="requests stored")
    parser.add_argument("--large", type=int, default=1_000_000, help="requests stored")
    parser.add_argument("--pending", type=int, default=1000, help="how many of them are open")
    parser.add_argument("--rounds", type=int, default=5, help="turns that each size takes")
    args = options.parse(parser, positive=("small", "large", "rounds"))
    with options.scratch_folder(args.folder) as folder:
        configs = [
            deploy(folder / "small", args.small, args.pending),
            deploy(folder / "large", args.large, args.pending),
        ]
        print(f"{'processor ms a page':<52}{args.small:>9}{args.large:>9}  ratio")
        results = asyncio.run(measure_reads(configs, args.rounds, args.large / args.small))
        if sys.platform == "linux":
            results.append(measure_export(configs[1]))
            print(results[-1])
    missed = [result for result in results if not result.holds]
    print(f"\n{len(results) - len(missed)} of {len(results)} targets met.", *missed, sep="\n")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
