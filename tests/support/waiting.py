"""Waiting on a condition, which tests do in place of sleeping."""

import asyncio
import inspect

PATIENCE = 30  # seconds; only a failing test waits this long


async def until(probe, what="the condition", patience=PATIENCE):
    """Call `probe`, sync or async, until it gives something true, and return that."""
    deadline = asyncio.get_running_loop().time() + patience
    while True:
        result = probe()
        if inspect.isawaitable(result):
            result = await result
        if result:
            return result
        assert asyncio.get_running_loop().time() < deadline, f"gave up waiting for {what}"
        await asyncio.sleep(0.02)
