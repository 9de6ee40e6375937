"""Reading what a command prints, in bounded memory."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from typing import IO

_LARGEST_PIPE = 1024 * 1024


class Tail:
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
