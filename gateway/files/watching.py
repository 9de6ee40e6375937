"""Noticing that something in a folder may have changed."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from pathlib import Path

from watchfiles import awatch

log = logging.getLogger(__name__)

_TICK_MS = 500
# The system reports nothing for a link's target or a network drive, so look now and then anyway.
_TICKS_BETWEEN_LOOKS = 10


async def watch_folder(folder: Path, look: Callable[[], Awaitable[None]]) -> None:
    """Call `look` after each change, until cancelled. The folder may come, go or be replaced."""
    while True:
        await look()
        identity = _identity(folder)
        if identity is None:
            await asyncio.sleep(_TICK_MS / 1000)
            continue
        try:
            await _watch_until_replaced(folder, identity, look)
        except (OSError, RuntimeError) as error:
            log.debug("Cannot watch %s, so it is polled: %s", folder, error)
            await asyncio.sleep(2 * _TICK_MS / 1000)


async def _watch_until_replaced(
    folder: Path, identity: tuple[int, int], look: Callable[[], Awaitable[None]]
) -> None:
    batches = awatch(
        folder,
        watch_filter=None,
        debounce=_TICK_MS,
        rust_timeout=_TICK_MS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    # The first tick always looks, for what changed before the system began to report.
    ticks = 0
    async with aclosing(batches):
        async for changes in batches:
            if _identity(folder) != identity:
                return
            if changes or ticks % _TICKS_BETWEEN_LOOKS == 0:
                await look()
            ticks += 1


def _identity(folder: Path) -> tuple[int, int] | None:
    try:
        status = folder.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
