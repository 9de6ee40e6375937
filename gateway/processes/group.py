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

from gateway.processes.pipes import Tail

MOST_REPLY_BYTES = 1024 * 1024
MOST_LOG_BYTES = 64 * 1024 * 1024
_KEPT_LOG_BYTES = 64 * 1024
_SECONDS_TO_CLEAN_UP = 2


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
        self._unwanted: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._reply = None
        assert leader.stdout is not None
        if leader.stderr:
            self._reply = Tail(leader.stdout, MOST_REPLY_BYTES, MOST_REPLY_BYTES, self.stop)
            self._log = Tail(leader.stderr, _KEPT_LOG_BYTES, MOST_LOG_BYTES, self.stop)
        else:
            most = MOST_LOG_BYTES if bounded else None
            self._log = Tail(leader.stdout, _KEPT_LOG_BYTES, most, self.stop)
        # A thread of its own: hanging commands would use up a shared pool.
        waiter = ThreadPoolExecutor(max_workers=1, thread_name_prefix="command")
        self._status = asyncio.wrap_future(waiter.submit(leader.wait))
        waiter.shutdown(wait=False)

    def stop(self) -> None:
        """Cut `wait` short."""
        if not self._unwanted.done():
            self._unwanted.set_result(None)

    async def wait(self, seconds: float) -> Exit:
        """Until it exits, is stopped or runs out of time. The whole group then ends."""
        either = (self._status, self._unwanted)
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
