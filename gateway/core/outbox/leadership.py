"""One replica leads each bot. It sends the bot's cards, and does whatever else only one may do.

Because there is one sender, a bot can keep its flood limits and its bursts in memory.
"""

import asyncio
from collections.abc import Callable

from gateway.core.context import AppContext
from gateway.core.signals import REPLICAS
from gateway.ports.replicas import Work


class Leadership:
    """What an adapter is told of the replicas that share its bot."""

    def __init__(self, ctx: AppContext, bot: str) -> None:
        self._replicas = ctx.store.replicas
        self._signals = ctx.signals
        self._bot = bot

    @property
    def count(self) -> int:
        return self._replicas.count

    async def elect(self, leading: Work, standing_by: Work) -> None:
        while True:
            await self._run_until_leader_changes(leading if self._leads() else standing_by)

    async def on_departure(self, react: Callable[[], None]) -> None:
        while True:
            await self._change_in(lambda: self._replicas.departures)
            react()

    def _leads(self) -> bool:
        return self._replicas.leads(self._bot)

    async def _run_until_leader_changes(self, work: Work) -> None:
        async with asyncio.TaskGroup() as tasks:
            working = tasks.create_task(work())
            await self._change_in(self._leads)
            working.cancel()

    async def _change_in(self, read: Callable[[], object]) -> None:
        before = read()
        with self._signals.watching(REPLICAS) as changed:
            while read() == before:
                await changed.wait()
                changed.clear()
