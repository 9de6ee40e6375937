"""The servers under test, each a process of its own on loopback with a fresh database."""

import json
import os
import re
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

SAYSO = str(Path(sys.executable).with_name("sayso"))
ASKING_KEY = secrets.token_urlsafe(24)
PERSON_KEY = secrets.token_urlsafe(24)
START_SECONDS = 60
_ROOT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Server:
    name: str
    port: int
    pid: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def cpu_seconds(self) -> float:
        """The processor time that it has used so far, in all its threads."""
        return _cpu_seconds(self.pid)

    def cpu_seconds_with_workers(self) -> float:
        """Also that of the processes which redact huge bodies for it."""
        children = Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split()
        return sum(map(_cpu_seconds, (self.pid, *map(int, children))))


def _cpu_seconds(pid: int) -> float:
    return time.clock_gettime((~pid << 3) | 2)  # what clock_getcpuclockid gives on Linux


def peak_mib(pid: int) -> float:
    """The most memory that a process has had resident; 0 once it has ended."""
    return _memory_mib(pid, "VmHWM")


def resident_mib(pid: int) -> float:
    return _memory_mib(pid, "VmRSS")


def _memory_mib(pid: int, field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


@contextmanager
def baseline(name: str, module: str, database: str, folder: Path) -> Iterator[Server]:
    port = free_port()
    command = [sys.executable, "-m", f"benchmarks.baselines.{module}", database, str(port)]
    with _running(name, command, port, folder) as server:
        yield server


def floor(folder: Path) -> AbstractContextManager[Server]:
    return baseline("the floor", "floor", str(folder / "floor.db"), folder)


def configure(folder: Path, **settings: object) -> Path:
    """Write a gateway's config: an asking key, an owner's key and no bots, unless set here."""
    config = {
        "dataDir": "data",
        "brain": "brain",
        "people": [{"name": "owner", "owner": True}],
        "keys": [
            {"name": "asker", "token": ASKING_KEY},
            {"name": "owner", "token": PERSON_KEY, "person": "owner"},
        ],
    }
    (folder / "brain").mkdir(parents=True, exist_ok=True)
    path = folder / "config.yaml"
    path.write_text(json.dumps(config | settings))
    return path


@contextmanager
def sayso(folder: Path, **settings: object) -> Iterator[Server]:
    port = free_port()
    config = configure(folder, server={"port": port}, **settings)
    with _running("Sayso", [SAYSO, "serve", "--config", str(config)], port, folder) as server:
        yield server


@contextmanager
def _running(name: str, command: list[str], port: int, folder: Path) -> Iterator[Server]:
    log_path = folder / f"{name}.log"
    environment = {**os.environ, "XDG_STATE_HOME": str(folder / "state")}
    with (
        log_path.open("wb") as log,
        subprocess.Popen(command, cwd=_ROOT, env=environment, stdout=log, stderr=log) as process,
    ):
        try:
            server = Server(name, port, process.pid)
            deadline = time.monotonic() + START_SECONDS
            while not _is_ready(server):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{name} did not start:\n{log_path.read_text()}")
                time.sleep(0.1)
            yield server
        finally:
            process.terminate()


def _is_ready(server: Server) -> bool:
    try:
        # It speaks plain HTTP, and loading the certificates at each try would slow its start.
        return httpx.get(f"{server.url}/readyz", trust_env=False, verify=False).is_success
    except httpx.TransportError:
        return False


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
