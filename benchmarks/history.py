"""What a long history costs: two SQLite databases, a small one and a large one."""

import logging
import secrets
import subprocess
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import uvloop

from benchmarks import seeding, servers
from benchmarks.comparison import Comparison, in_turns
from benchmarks.effort import Effort
from benchmarks.load import connected
from benchmarks.queue import compare_reads
from benchmarks.servers import ASKING_KEY, PERSON_KEY, SAYSO, Server

log = logging.getLogger(__name__)

_READERS = {"owner": PERSON_KEY, "member": secrets.token_urlsafe(24), "key": ASKING_KEY}
_SETTINGS = {
    "people": [{"name": "owner", "owner": True}, {"name": "member"}],
    "keys": [
        {"name": "owner", "token": PERSON_KEY, "person": "owner"},
        {"name": "member", "token": _READERS["member"], "person": "member"},
        {"name": "asker", "token": ASKING_KEY},
        {"name": "second", "token": secrets.token_urlsafe(24)},
        {"name": "third", "token": secrets.token_urlsafe(24)},
    ],
}


def compare(folder: Path, effort: Effort) -> list[Comparison]:
    few, many = effort.small, effort.large
    configs = [deploy(folder / str(total), total, effort.pending) for total in (few, many)]
    reads = uvloop.run(compare_reads(configs, _READERS, effort.rounds))
    with ExitStack() as stack:
        small, large = (
            stack.enter_context(servers.sayso(config.parent, **_SETTINGS)) for config in configs
        )
        writes = uvloop.run(_compare_writes(small, large, effort))
    less, more = map(_verifying_mib, configs)
    verifying = Comparison("`sayso audit verify`: peak memory, MiB", [less], [more], at_most=1.2)
    by_size = [
        replace(each, measure=f"{many:,} stored: {each.measure}", beside=f"{few:,} stored")
        for each in (*writes, *reads, verifying)
    ]
    return [*by_size, _compare_exports(configs[1])]


def deploy(folder: Path, total: int, pending: int) -> Path:
    log.info("Storing %s requests.", f"{total:,}")
    config = servers.configure(folder, **_SETTINGS)
    seeding.seed(config, total, min(pending, total // 2))
    return config


async def _compare_writes(small: Server, large: Server, effort: Effort) -> list[Comparison]:
    creates: dict[Server, list[float]] = {small: [], large: []}
    answers: dict[Server, list[float]] = {small: [], large: []}
    for server in in_turns([small, large], effort.rounds):
        async with connected(server) as pair:
            await pair.cycle()
            for _ in range(effort.calls):
                started = time.perf_counter()
                path = await pair.create()
                created = time.perf_counter()
                await pair.answer(path)
                answers[server].append(1000 * (time.perf_counter() - created))
                creates[server].append(1000 * (created - started))
    return [
        Comparison("create, ms", creates[small], creates[large], at_most=2),
        Comparison("answer, ms", answers[small], answers[large], at_most=2),
    ]


def _verifying_mib(config: Path) -> float:
    command, peak = [SAYSO, "audit", "verify", "--config", str(config)], 0.0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, servers.peak_mib(process.pid))
            time.sleep(0.1)
    if process.returncode:
        raise RuntimeError("sayso audit verify failed")
    return peak


def _compare_exports(config: Path) -> Comparison:
    (few, less), (many, more) = _export(config, "7d"), _export(config, "30d")
    measure = f"`sayso export` of {many:,} rows: peak memory, MiB"
    return Comparison(measure, [less], [more], at_most=1.2, beside=f"{few:,} rows")


def _export(config: Path, window: str) -> tuple[int, float]:
    """How many rows it wrote, and its peak memory."""
    command = [SAYSO, "export", "--config", str(config), "--sort=decided", "--window", window]
    rows, peak = 0, 0.0
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        for rows, _ in enumerate(process.stdout or (), 1):
            if rows % 500 == 1:
                peak = max(peak, servers.peak_mib(process.pid))
    if process.returncode:
        raise RuntimeError("sayso export failed")
    return rows, peak
