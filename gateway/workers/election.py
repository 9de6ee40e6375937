"""One replica leads each bot: it does what only one may, and sends the bot's cards.

With one sender, what a bot keeps in memory stays true: its flood limits, and its bursts.
"""

import asyncio
from collections.abc import Callable

from gateway.ports.replicas import Work
from gateway.services.core import Core
from gateway.services.signals import REPLICAS


class Election:
    def __init__(self, core: Core, bot: str) -> None:
        self._peers = core.store.peers
        self._signals = core.signals
        self._bot = bot

    @property
    def count(self) -> int:
        return self._peers.count

    async def elect(self, leading: Work, standing_by: Work) -> None:
        while True:
            await self._serve_term(leading if self._leads() else standing_by)

    async def on_departure(self, react: Callable[[], None]) -> None:
        while True:
            await self._change_in(lambda: self._peers.departures)
            react()

    def _leads(self) -> bool:
        return self._peers.leads(self._bot)

    async def _serve_term(self, work: Work) -> None:
        async with asyncio.TaskGroup() as tasks:
            working = tasks.create_task(work())
            await self._change_in(self._leads)
            working.cancel()

    async def _change_in(self, look: Callable[[], object]) -> None:
        before = look()
        with self._signals.watching(REPLICAS) as changed:
            while look() == before:
                await changed.wait()
                changed.clear()
