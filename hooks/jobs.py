"""One run of a hook's or a role's command: its files, its environment, and how it went."""

import asyncio
import os
import sysconfig
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import durationpy

from gateway.ports.failures import DeliveryError
from hooks.process import Exit, run_process

_INHERITED = ("HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR")
_REPORTED_CHARACTERS = 4000
# Hiding a value such as "1" or "true" would only garble the output.
_SHORTEST_SECRET = 8


@dataclass(frozen=True, repr=False)
class Job:
    command: tuple[str, ...]
    stdin: str
    timeout: timedelta
    cwd: Path | None  # None is a scratch folder, removed afterwards
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)  # text, by the variable for its path
    secrets: Collection[str] = ()  # to keep out of the output


async def run_job(job: Job) -> None:
    """Raises `DeliveryError`, with the end of the output, unless the command exits with 0."""
    program = job.command[0]
    try:
        folder = TemporaryDirectory(prefix="sayso-hook-", ignore_cleanup_errors=True)
        try:
            ended = await _run_in(Path(folder.name), job)
        finally:
            # An agent may have left a whole checkout there.
            await asyncio.to_thread(folder.cleanup)
    except OSError as error:
        raise DeliveryError(f"{program} could not be started: {error}") from error
    if ended.status != 0:
        output = _hide(job.secrets, ended.output).strip()[-_REPORTED_CHARACTERS:]
        raise DeliveryError(f"{program} {_how_it_ended(ended, job)}.\n{output}".strip())


async def _run_in(folder: Path, job: Job) -> Exit:
    scratch = folder / "work"
    scratch.mkdir()
    paths = {name: str(_write(folder / name.lower(), text)) for name, text in job.files.items()}
    env = {**_minimal_environment(), **job.env, **paths}
    with _write(folder / "input", job.stdin).open("rb") as stdin:
        seconds = job.timeout.total_seconds()
        return await run_process(job.command, stdin, job.cwd or scratch, env, seconds)


def _write(path: Path, text: str) -> Path:
    path.write_text(text, encoding="utf-8", errors="backslashreplace")
    return path


def _minimal_environment() -> dict[str, str]:
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    # Last on the path is the folder that holds `sayso`, so that an agent can always ask.
    env["PATH"] = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
    return env


def _how_it_ended(ended: Exit, job: Job) -> str:
    if ended.status is None:
        return f"timed out after {durationpy.to_str(job.timeout)} and was stopped"
    if ended.status < 0:
        return f"was killed by signal {-ended.status}"
    return f"exited with status {ended.status}"


def _hide(secrets: Collection[str], output: str) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            output = output.replace(secret, "[redacted]")
    # PostgreSQL cannot store a NUL in text.
    return output.replace("\0", "\ufffd")
