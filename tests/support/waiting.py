"""Waiting on a condition, which tests do in place of sleeping."""

import asyncio
import inspect

PATIENCE = 30  # seconds; only a failing test waits this long

# Probing often all through a long wait would take the processor from what is waited for.
_FIRST_PAUSE = 0.02
_LONGEST_PAUSE = 0.1


async def until(probe, what="the condition", patience=PATIENCE):
    """Call `probe`, sync or async, until it gives something true, and return that."""
    deadline = asyncio.get_running_loop().time() + patience
    pause = _FIRST_PAUSE
    while True:
        result = probe()
        if inspect.isawaitable(result):
            result = await result
        if result:
            return result
        assert asyncio.get_running_loop().time() < deadline, f"gave up waiting for {what}"
        await asyncio.sleep(pause)
        pause = min(pause * 1.2, _LONGEST_PAUSE)
