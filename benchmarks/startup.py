"""What a whole `sayso confirm --detach` costs, beside merely importing httpx."""

import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import servers
from benchmarks.comparison import Comparison
from benchmarks.effort import Effort
from benchmarks.servers import ASKING_KEY, SAYSO, Server


def compare(folder: Path, effort: Effort) -> list[Comparison]:
    with servers.sayso(folder) as server:
        imports, commands = measure_starts(server, effort.starts)
    measure = "`sayso confirm --detach`, whole process, ms"
    return [Comparison(measure, imports, commands, at_most=2, beside="`import httpx`")]


def measure_starts(server: Server, count: int) -> tuple[list[float], list[float]]:
    """Milliseconds for the import and for the command, run in turns after one turn to warm up."""
    environment = {**os.environ, "SAYSO_URL": server.url, "SAYSO_TOKEN": ASKING_KEY}
    # An installed package has its bytecode, so a checkout must be allowed to write its own.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    imports, commands = [], []
    for _ in range(count + 1):
        imports.append(_time([sys.executable, "-c", "import httpx"], environment))
        commands.append(_time([SAYSO, "confirm", "--detach", "Deploy v2?"], environment))
    return imports[1:], commands[1:]


def _time(command: list[str], environment: dict[str, str]) -> float:
    started = time.perf_counter()
    subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
    return 1000 * (time.perf_counter() - started)
