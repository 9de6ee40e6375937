"""Stopping a call halfway, so that something else can happen meanwhile."""

import asyncio


class Hold:
    """A call that is kept waiting."""

    def __init__(self) -> None:
        self.reached = asyncio.Event()
        self._released = asyncio.Event()

    def release(self) -> None:
        self._released.set()

    async def keep(self) -> None:
        self.reached.set()
        await self._released.wait()
