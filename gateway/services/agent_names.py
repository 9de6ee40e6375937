"""Agents' names, for lists that would otherwise show only ids."""

from collections.abc import Collection

from gateway.services.core import Core
from gateway.store.tx import Tx


class AgentNames:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def of(self, agent_ids: Collection[str]) -> dict[str, str]:
        """It checks no access: give it only ids from requests that the reader may read."""

        def look_up(tx: Tx) -> dict[str, str]:
            return {agent.id: agent.name for agent in map(tx.agents.get, agent_ids) if agent}

        return await self._core.store.read(look_up) if agent_ids else {}
