"""One run of a hook's or a role's command: its files and its environment."""

import asyncio
import os
import sysconfig
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from gateway.ports.failures import NotStartedError
from gateway.processes.group import Group
from gateway.processes.warden import Warden

_INHERITED = ("HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR")
_INPUT = "input"


@dataclass(frozen=True, repr=False)
class Job:
    command: tuple[str, ...]
    stdin: str
    timeout: timedelta
    cwd: Path | None  # None is a scratch folder, removed afterwards
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)  # text, by the variable for its path
    secrets: Collection[str] = ()  # to keep out of the output
    replies: bool = False  # its standard output is wanted, whole and apart
    # A turn's command may not print without end, and what it starts is known by this entry
    # of `env`, written NAME=value, even after leaving its group.
    mark: str = ""


@asynccontextmanager
async def started(job: Job) -> AsyncIterator[Group]:
    """Raises `NotStartedError`. Its processes and files are gone once the block is left."""
    async with AsyncExitStack() as cleanup:
        try:
            folder = TemporaryDirectory(prefix="sayso-hook-", ignore_cleanup_errors=True)
            # An agent may have left a whole checkout there.
            cleanup.push_async_callback(asyncio.to_thread, folder.cleanup)
            warden = Warden(Path(folder.name), Path(folder.name, _INPUT), job.mark)
            cleanup.push_async_callback(asyncio.to_thread, warden.dismiss)
            group = _start_in(Path(folder.name), job)
        except OSError as error:
            raise NotStartedError(f"{job.command[0]} could not be started: {error}") from error
        cleanup.push_async_callback(_sweep, warden, job, group)
        cleanup.callback(group.end)
        warden.watch(group.id)
        yield group


async def _sweep(warden: Warden, job: Job, group: Group) -> None:
    """Starting a service may have been the whole task of an agent that only runs once."""
    if job.mark and (job.replies or not group.succeeded):
        await asyncio.to_thread(warden.sweep)


def _start_in(folder: Path, job: Job) -> Group:
    scratch = folder / "work"
    scratch.mkdir()
    paths = {name: str(_write(folder / name.lower(), text)) for name, text in job.files.items()}
    env = {**_minimal_environment(), **job.env, **paths}
    with _write(folder / _INPUT, job.stdin).open("rb") as stdin:
        return Group(job.command, stdin, job.cwd or scratch, env, job.replies, bool(job.mark))


def _write(path: Path, text: str) -> Path:
    path.write_text(text, encoding="utf-8", errors="backslashreplace")
    return path


def _minimal_environment() -> dict[str, str]:
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return {**env, "PATH": search_path()}


def search_path() -> str:
    """Last on it is the folder that holds `sayso`, so that an agent can always ask."""
    return os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
