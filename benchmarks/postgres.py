"""A PostgreSQL server on loopback with its default settings, so every commit is synced."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.servers import free_port

_USER = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root


def programs() -> Path | None:
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    return Path(initdb).resolve().parent if initdb else None


@contextmanager
def running(folder: Path, *databases: str) -> Iterator[list[str]]:
    """Yields the URL of each of these new databases."""
    home, port = folder / "postgres", str(free_port())
    home.mkdir()
    if _USER:
        shutil.chown(home, _USER)
    options = f"-h 127.0.0.1 -p {port} -k ''"
    _run(home, "initdb", "--username=sayso", "--auth=trust", "--encoding=UTF8", "--no-sync")
    _run(home, "pg_ctl", "start", "--wait", "--log=server.log", "-o", options)
    try:
        for name in databases:
            _run(home, "createdb", "--host=127.0.0.1", "--port", port, "--username=sayso", name)
        yield [f"postgresql://sayso@127.0.0.1:{port}/{name}" for name in databases]
    finally:
        _run(home, "pg_ctl", "stop", "--wait", "--mode=immediate")


def _run(home: Path, program: str, *args: str) -> None:
    command = [f"{programs()}/{program}", *args]
    environment = {"LC_ALL": "C", "PGDATA": str(home / "data")}
    ran = subprocess.run(command, user=_USER, cwd=home, env=environment, capture_output=True)
    if ran.returncode:
        raise RuntimeError(f"{program} failed in {home}: {ran.stderr.decode()}")
