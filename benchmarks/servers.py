"""The servers under test, each a process of its own on loopback with a fresh database."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

SAYSO = str(Path(sys.executable).with_name("sayso"))
ASKING_KEY = secrets.token_urlsafe(24)
PERSON_KEY = secrets.token_urlsafe(24)
START_SECONDS = 60


@dataclass(frozen=True)
class Server:
    name: str
    url: str
    pid: int

    def cpu_seconds(self) -> float:
        """The processor time that it has used so far. Only Linux tells; elsewhere it is 0."""
        stat = Path(f"/proc/{self.pid}/stat")
        if not stat.exists():
            return 0
        user, system = stat.read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@contextmanager
def floor(folder: Path) -> Iterator[Server]:
    port = _free_port()
    script = Path(__file__).with_name("floor.py")
    command = [sys.executable, "-P", str(script), str(folder / "floor.db"), str(port)]
    with _running("floor", command, port, folder) as server:
        yield server


@contextmanager
def sayso(folder: Path) -> Iterator[Server]:
    port = _free_port()
    config = {
        "server": {"port": port},
        "dataDir": "data",
        "brain": "brain",
        "people": [{"name": "owner", "owner": True}],
        "keys": [
            {"name": "asker", "token": ASKING_KEY},
            {"name": "owner", "token": PERSON_KEY, "person": "owner"},
        ],
    }
    (folder / "brain").mkdir()
    (folder / "config.yaml").write_text(json.dumps(config))
    with _running("Sayso", [SAYSO, "serve", "--config", "config.yaml"], port, folder) as server:
        yield server


@contextmanager
def _running(name: str, command: list[str], port: int, folder: Path) -> Iterator[Server]:
    log_path = folder / f"{name}.log"
    environment = {**os.environ, "XDG_STATE_HOME": str(folder / "state")}
    with (
        log_path.open("wb") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log) as process,
    ):
        try:
            server = Server(name, f"http://127.0.0.1:{port}", process.pid)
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
        return httpx.get(f"{server.url}/readyz", trust_env=False).is_success
    except httpx.TransportError:
        return False


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
