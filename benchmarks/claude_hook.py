"""What the Claude Code hook's whole process costs, beside merely importing httpx."""

import json
import os
import secrets
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import servers
from benchmarks.comparison import Comparison
from benchmarks.effort import Effort
from benchmarks.servers import ASKING_KEY, PERSON_KEY, SAYSO, Server
from sayso import Client

IMPORT = [sys.executable, "-c", "import httpx"]
HOOK = [SAYSO, "claude-code", "hook"]


def compare(folder: Path, effort: Effort) -> list[Comparison]:
    """A remembered call goes the whole way (open, read, claim) with no person to wait for."""
    with servers.sayso(folder) as server:
        environment = _environment(server, folder)
        _have_it_remembered(server, environment)
        imports, hooks = [], []
        for _ in range(effort.starts + 1):
            imports.append(_time(IMPORT, environment, None))
            hooks.append(_time(HOOK, environment, "allow"))
    measure = "Claude Code hook on a remembered call, whole process, ms"
    return [Comparison(measure, imports[1:], hooks[1:], at_most=2, beside="`import httpx`")]


def _environment(server: Server, state: Path) -> dict[str, str]:
    own = {"SAYSO_URL": server.url, "SAYSO_TOKEN": ASKING_KEY, "XDG_STATE_HOME": str(state)}
    environment = {**os.environ, **own}
    # An installed package has its bytecode, so a checkout must be allowed to write its own.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    return environment


def _have_it_remembered(server: Server, environment: dict[str, str]) -> None:
    with ThreadPoolExecutor() as threads, Client(server.url, PERSON_KEY) as owner:
        hook = threads.submit(_time, HOOK, environment, "allow")
        while not hook.done():
            for request in owner.list(status="pending"):
                owner.answer(request, action_id="approve_and_remember")
            time.sleep(0.1)
        hook.result()


def _time(command: list[str], environment: dict[str, str], expected: str | None) -> float:
    event = {
        "hook_event_name": "PreToolUse",
        "session_id": "benchmark",
        "cwd": "/srv/shop",
        "tool_name": "Bash",
        "tool_input": {"command": "make test"},
        "tool_use_id": secrets.token_hex(),
    }
    sent = json.dumps(event).encode()
    started = time.perf_counter()
    printed = subprocess.check_output(command, input=sent, env=environment)
    elapsed_ms = 1000 * (time.perf_counter() - started)
    decision = json.loads(printed)["hookSpecificOutput"]["permissionDecision"] if printed else None
    if decision != expected:
        raise RuntimeError(f"The hook should have given {expected}, and printed {printed!r}")
    return elapsed_ms
