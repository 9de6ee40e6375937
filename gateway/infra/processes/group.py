"""Running one command, so that nothing it starts outlives it or the gateway.

The event loop's own subprocesses do not serve. asyncio's wait for the output to close, which a
child in the background may never do. uvloop's leak descriptors and write to a socket, where a
script's `> /dev/stderr` fails.
"""

import asyncio
import os
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

MOST_REPLY_BYTES = 1024 * 1024
MOST_LOG_BYTES = 64 * 1024 * 1024
_KEPT_LOG_BYTES = 64 * 1024
_LARGEST_PIPE = 1024 * 1024

_SECONDS_TO_CLEAN_UP = 2
_SECONDS_TO_SWEEP = 5

# The gateway may die after starting the command and before naming it. Where there is a /proc,
# the command is then found by its standard input.
# What left the group, as with `setsid`, is found there by the mark in its environment. One may
# start another while it is being found, so the search is made again.
_REAPER_SCRIPT = """
if read -r group; then
  read -r _ || kill -s KILL -- "-$group"
else
  for process in /proc/[0-9]*; do
    [ "$process/fd/0" -ef "$2" ] && kill -s KILL -- "-${process#/proc/}"
  done
fi
for round in 1 2 3 4 5; do
  [ "$3" ] || break
  strays=$(grep -lsF -e "$3" /proc/[0-9]*/environ)
  [ "$strays" ] || break
  for stray in $strays; do
    stray=${stray#/proc/}
    kill -s KILL "${stray%/environ}"
  done
done
rm -rf -- "$1"
"""


@dataclass(frozen=True)
class Exit:
    status: int | None  # negative for a signal; None if it was stopped
    log: bytes  # the end of standard error, and of standard output unless that is a reply
    reply: bytes = b""
    reply_flooded: bool = False
    log_flooded: bool = False


class Group:
    """A command in a process group of its own. Raises OSError if it cannot start.

    Standard input is a file, so a command that never reads it blocks nothing.
    """

    def __init__(
        self,
        command: Sequence[str],
        stdin: IO[bytes],
        cwd: Path,
        env: Mapping[str, str],
        replies: bool,
        bounded: bool = False,
    ) -> None:
        leader = subprocess.Popen(
            command,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if replies else subprocess.STDOUT,
            cwd=str(cwd),
            env=env,
            start_new_session=True,
        )
        self.id = leader.pid
        self.succeeded = False
        self._stopped: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._reply = None
        assert leader.stdout is not None
        if leader.stderr:
            self._reply = _Tail(leader.stdout, MOST_REPLY_BYTES, MOST_REPLY_BYTES, self.stop)
            self._log = _Tail(leader.stderr, _KEPT_LOG_BYTES, MOST_LOG_BYTES, self.stop)
        else:
            most = MOST_LOG_BYTES if bounded else None
            self._log = _Tail(leader.stdout, _KEPT_LOG_BYTES, most, self.stop)
        # A thread of its own: hanging commands would use up a shared pool.
        waiter = ThreadPoolExecutor(max_workers=1, thread_name_prefix="command")
        self._status = asyncio.wrap_future(waiter.submit(leader.wait))
        waiter.shutdown(wait=False)

    def stop(self) -> None:
        """Cut `wait` short."""
        if not self._stopped.done():
            self._stopped.set_result(None)

    async def wait(self, seconds: float) -> Exit:
        """Wait until it exits, is stopped or runs out of time. The whole group then ends."""
        either = (self._status, self._stopped)
        await asyncio.wait(either, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        if self._status.done():
            return self.end(self._status.result())
        self._send(signal.SIGTERM)
        await asyncio.wait([self._status], timeout=_SECONDS_TO_CLEAN_UP)
        return self.end(None)

    def end(self, status: int | None = None) -> Exit:
        self._send(signal.SIGKILL)
        self.succeeded |= status == 0
        log = self._log.close()
        if self._reply is None:
            return Exit(status, log, log_flooded=self._log.flooded)
        return Exit(status, log, self._reply.close(), self._reply.flooded, self._log.flooded)

    def _send(self, which: signal.Signals) -> None:
        # macOS answers "not permitted" for a group that has only just died.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.id, which)


class OrphanReaper:
    """Cleans up after a command if the gateway dies first, even by `kill -9`.

    The system closes a dead process's pipes, however it died. So a shell waits on a pipe that only
    the gateway writes to, and acts when that closes.
    """

    def __init__(self, folder: Path, stdin: Path, mark: str) -> None:
        """Start it before the command, so that no command runs unwatched."""
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", _REAPER_SCRIPT, "sayso-reaper", str(folder), str(stdin), mark],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={},
            start_new_session=True,
        )

    def watch(self, group: int) -> None:
        assert self._shell.stdin is not None
        self._shell.stdin.write(f"{group}\n".encode())

    def sweep(self) -> None:
        """Once the group has ended, end what left it. Blocks for a moment."""
        with suppress(subprocess.TimeoutExpired):  # a process can be stuck in the kernel
            self._shell.communicate(b"ended\n", _SECONDS_TO_SWEEP)

    def dismiss(self) -> None:
        """Stop watching. Blocks for a moment."""
        with self._shell:
            self._shell.kill()


class _Tail:
    """Keeps reading a pipe, so that its writer never blocks, and keeps only the end."""

    def __init__(
        self, pipe: IO[bytes], kept: int, most: int | None, on_flood: Callable[[], None]
    ) -> None:
        self._pipe = pipe
        self._kept = kept
        self._most = most
        self._on_flood = on_flood
        self._tail = bytearray()
        self._count = 0
        self._loop = asyncio.get_running_loop()
        os.set_blocking(pipe.fileno(), False)
        self._loop.add_reader(pipe.fileno(), self._read)

    @property
    def flooded(self) -> bool:
        return self._most is not None and self._count > self._most

    def close(self) -> bytes:
        if not self._pipe.closed:
            self._read()
            self._loop.remove_reader(self._pipe.fileno())
            self._pipe.close()
        return bytes(self._tail)

    def _read(self) -> None:
        with suppress(BlockingIOError):
            data = os.read(self._pipe.fileno(), _LARGEST_PIPE)
            self._count += len(data)
            self._tail += data
            del self._tail[: -self._kept]
            if self.flooded or not data:
                self._loop.remove_reader(self._pipe.fileno())
            if self.flooded:
                self._on_flood()
