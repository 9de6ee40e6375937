"""One run of a hook's or a role's command: its files, its environment, and how it ended."""

import asyncio
import os
import sysconfig
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from gateway.infra.processes.group import (
    MOST_LOG_BYTES,
    MOST_REPLY_BYTES,
    Exit,
    Group,
    OrphanReaper,
)
from gateway.infra.text.redaction import REDACTED
from gateway.infra.text.units import duration_in_words
from gateway.ports.failures import NotStartedError

_INHERITED = ("HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR")
_INPUT = "input"

_REPORTED_CHARACTERS = 4000
# Hiding a value such as "1" or "true" would only garble the output.
_SHORTEST_SECRET = 8


@dataclass(frozen=True, repr=False)
class CommandRun:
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
async def running_command(run: CommandRun) -> AsyncIterator[Group]:
    """Raises `NotStartedError`. Its processes and files are gone once the block is left."""
    async with AsyncExitStack() as cleanup:
        try:
            folder = TemporaryDirectory(prefix="sayso-hook-", ignore_cleanup_errors=True)
            # An agent may have left a whole checkout there.
            cleanup.push_async_callback(asyncio.to_thread, folder.cleanup)
            reaper = OrphanReaper(Path(folder.name), Path(folder.name, _INPUT), run.mark)
            cleanup.push_async_callback(asyncio.to_thread, reaper.dismiss)
            group = _start_in(Path(folder.name), run)
        except OSError as error:
            raise NotStartedError(f"{run.command[0]} could not be started: {error}") from error
        cleanup.push_async_callback(_sweep, reaper, run, group)
        cleanup.callback(group.end)
        reaper.watch(group.id)
        yield group


def search_path() -> str:
    """A command's PATH. It ends with the folder of `sayso`, so that an agent can always ask."""
    return os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])


def describe_failure(run: CommandRun, ended: Exit) -> str | None:
    """What went wrong, in one sentence, or None if it succeeded."""
    how = _how_it_failed(run, ended)
    return f"{run.command[0]} {how}." if how else None


def output_of(run: CommandRun, ended: Exit) -> str:
    """What it printed last. Some programs explain a failure on standard output."""
    printed = (ended.log.strip() or ended.reply).decode(errors="replace")
    return _hide(run.secrets, printed)


def end_of_output(output: str) -> str:
    """The end of the output. Hide every secret first, or half of one could stay."""
    return output.strip()[-_REPORTED_CHARACTERS:]


async def _sweep(reaper: OrphanReaper, run: CommandRun, group: Group) -> None:
    """An agent that runs once and succeeds is spared, as its task may be to start a service."""
    if run.mark and (run.replies or not group.succeeded):
        await asyncio.to_thread(reaper.sweep)


def _start_in(folder: Path, run: CommandRun) -> Group:
    scratch = folder / "work"
    scratch.mkdir()
    paths = {name: str(_write(folder / name.lower(), text)) for name, text in run.files.items()}
    env = {**minimal_environment(), **run.env, **paths}
    with _write(folder / _INPUT, run.stdin).open("rb") as stdin:
        return Group(run.command, stdin, run.cwd or scratch, env, run.replies, bool(run.mark))


def _write(path: Path, text: str) -> Path:
    path.write_text(text, encoding="utf-8", errors="backslashreplace")
    return path


def minimal_environment() -> dict[str, str]:
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return {**env, "PATH": search_path()}


def _how_it_failed(run: CommandRun, ended: Exit) -> str | None:
    if ended.reply_flooded:
        return f"printed a reply of over {MOST_REPLY_BYTES:,} bytes and was stopped"
    if ended.log_flooded:
        where = " to standard error" if run.replies else ""
        return f"printed over {MOST_LOG_BYTES:,} bytes{where} and was stopped"
    if ended.status is None:
        return f"timed out after {duration_in_words(run.timeout)} and was stopped"
    if ended.status < 0:
        return f"was killed by signal {-ended.status}"
    if ended.status > 0:
        return f"exited with status {ended.status}"
    try:
        ended.reply.decode()
    except UnicodeDecodeError as error:
        return f"printed a reply that is not valid UTF-8, at byte {error.start:,}"
    return None


def _hide(secrets: Collection[str], output: str) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            output = output.replace(secret, REDACTED)
    # PostgreSQL cannot store a NUL in text.
    return output.replace("\0", "\ufffd")
