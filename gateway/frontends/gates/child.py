"""The surroundings of a gate's command: its folder, its environment and its standard error."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from gateway.infra.processes.group import OrphanReaper
from gateway.infra.processes.run import minimal_environment
from gateway.model.gates import GateServer
from gateway.model.tokens import new_id

# By this variable, all that the command has started is found when it or the gateway ends.
_MARK = "SAYSO_GATE_RUN"
_KEPT_BYTES = 64 * 1024


@dataclass(frozen=True, repr=False)
class Surroundings:
    cwd: Path
    env: dict[str, str]


@asynccontextmanager
async def surroundings_of(server: GateServer) -> AsyncIterator[Surroundings]:
    """It does not run in the config's folder, as many programs read the `.env` that they find."""
    async with AsyncExitStack() as cleanup:
        scratch = TemporaryDirectory(prefix="sayso-gate-", ignore_cleanup_errors=True)
        cleanup.push_async_callback(asyncio.to_thread, scratch.cleanup)
        folder, mark = Path(scratch.name), new_id()
        reaper = OrphanReaper(folder, folder / "no input", f"{_MARK}={mark}")
        cleanup.push_async_callback(asyncio.to_thread, reaper.dismiss)
        cleanup.push_async_callback(asyncio.to_thread, reaper.sweep)
        env = {**minimal_environment(), **server.env, _MARK: mark}
        yield Surroundings(server.workdir or folder, env)


class StandardError:
    """A pipe that is always read, so that the command never blocks. Only its end is kept."""

    def __init__(self, on_end: Callable[[], None]) -> None:
        self._reading, writing = os.pipe()
        self.for_child = os.fdopen(writing, "w")
        self._on_end = on_end
        self._kept = bytearray()
        self._was_cut = False
        self._loop = asyncio.get_running_loop()
        os.set_blocking(self._reading, False)
        self._loop.add_reader(self._reading, self._read)

    @property
    def printed(self) -> str:
        """Whole lines only, as half a secret would not be recognised."""
        text = self._kept.decode(errors="replace")
        return text.partition("\n")[2] if self._was_cut else text

    def close(self) -> None:
        self._read()
        self._loop.remove_reader(self._reading)
        os.close(self._reading)
        self.for_child.close()

    def _read(self) -> None:
        with suppress(BlockingIOError):
            data = os.read(self._reading, _KEPT_BYTES)
            self._kept += data
            self._was_cut |= len(self._kept) > _KEPT_BYTES
            del self._kept[:-_KEPT_BYTES]
            if not data:
                self._loop.remove_reader(self._reading)
                self._on_end()
