"""Running one command, so that nothing it starts outlives it.

The event loop's own subprocesses do not serve. asyncio's wait for the output to close, which a
child in the background may never do. uvloop's leak descriptors and write to a socket, where a
script's `> /dev/stderr` fails.
"""

import asyncio
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

_KEPT_BYTES = 64 * 1024
_LARGEST_PIPE = 1024 * 1024
_SECONDS_TO_CLEAN_UP = 2


@dataclass(frozen=True)
class Exit:
    status: int | None  # negative for a signal; None if it ran out of time
    output: str  # the end of standard output and standard error, as they were interleaved


async def run_process(
    command: Sequence[str], stdin: IO[bytes], cwd: Path, env: Mapping[str, str], seconds: float
) -> Exit:
    """Run it in a process group of its own, which ends with it. Raises OSError if it cannot start.

    Standard input is a file, so a command that never reads it blocks nothing.
    """
    group = _Group(command, stdin, cwd, env)
    try:
        status = await group.wait(seconds)
        if status is None:
            group.send(signal.SIGTERM)
            await group.wait(_SECONDS_TO_CLEAN_UP)
    finally:
        group.send(signal.SIGKILL)
        output = group.output.close()
    return Exit(status, output)


class _Group:
    def __init__(
        self, command: Sequence[str], stdin: IO[bytes], cwd: Path, env: Mapping[str, str]
    ) -> None:
        self._leader = subprocess.Popen(
            command,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=str(cwd),
            env=env,
            start_new_session=True,
        )
        assert self._leader.stdout is not None
        self.output = _Tail(self._leader.stdout)
        # A thread of its own: hanging hooks would use up a shared pool.
        waiter = ThreadPoolExecutor(max_workers=1, thread_name_prefix="hook")
        self._status = asyncio.wrap_future(waiter.submit(self._leader.wait))
        waiter.shutdown(wait=False)

    async def wait(self, seconds: float) -> int | None:
        done, _ = await asyncio.wait([self._status], timeout=seconds)
        return self._status.result() if done else None

    def send(self, which: signal.Signals) -> None:
        # macOS answers "not permitted" for a group that has only just died.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._leader.pid, which)


class _Tail:
    """Keeps reading a pipe, so that its writer never blocks, and keeps only the end."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe = pipe
        self._kept = b""
        self._loop = asyncio.get_running_loop()
        os.set_blocking(pipe.fileno(), False)
        self._loop.add_reader(pipe.fileno(), self._read)

    def close(self) -> str:
        self._read()
        self._loop.remove_reader(self._pipe.fileno())
        self._pipe.close()
        return self._kept.decode(errors="replace")

    def _read(self) -> None:
        with suppress(BlockingIOError):
            if data := os.read(self._pipe.fileno(), _LARGEST_PIPE):
                self._kept = (self._kept + data)[-_KEPT_BYTES:]
            else:
                self._loop.remove_reader(self._pipe.fileno())
