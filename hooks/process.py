"""Running one command, so that nothing it starts outlives it."""

import asyncio
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

KEPT_BYTES = 64 * 1024

_SECONDS_TO_CLEAN_UP = 2
_SECONDS_TO_DRAIN = 1


@dataclass(frozen=True)
class Exit:
    status: int | None  # negative for a signal; None if it ran out of time
    output: str  # the end of standard output and standard error, as they were interleaved


class _Watcher(asyncio.SubprocessProtocol):
    """Tells exit from end of output. `Process.wait` hangs while any child holds the pipe."""

    def __init__(self) -> None:
        self.output = bytearray()
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.output += data
        del self.output[:-KEPT_BYTES]

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.drained.set()

    def process_exited(self) -> None:
        self.exited.set()


async def run_process(
    command: Sequence[str], stdin: IO[bytes], cwd: Path, env: Mapping[str, str], seconds: float
) -> Exit:
    """Run it in a process group of its own, which ends with it. Raises OSError if it cannot start.

    Standard input is a file, so a command that never reads it blocks nothing.
    """
    transport, watcher = await asyncio.get_running_loop().subprocess_exec(
        _Watcher,
        *command,
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=cwd,
        env=env,
        start_new_session=True,
    )
    group = transport.get_pid()
    try:
        in_time = await _happens(watcher.exited, seconds)
        if not in_time:
            _signal(group, signal.SIGTERM)
            await _happens(watcher.exited, _SECONDS_TO_CLEAN_UP)
    finally:
        _signal(group, signal.SIGKILL)
        try:
            await _happens(watcher.exited, _SECONDS_TO_DRAIN)
            await _happens(watcher.drained, _SECONDS_TO_DRAIN)
        finally:
            transport.close()
    status = transport.get_returncode() if in_time else None
    return Exit(status, watcher.output.decode(errors="replace"))


async def _happens(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


def _signal(group: int, which: signal.Signals) -> None:
    # macOS answers "not permitted" for a group that has only just died.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, which)
