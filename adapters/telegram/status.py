"""How a bot's connection is doing, and how long to wait after a failure."""

import asyncio
import logging

from adapters.backoff import Backoff
from adapters.telegram.errors import BadTokenError
from gateway.ports.surface import Health

log = logging.getLogger(__name__)

LONGEST_RETRY = 5  # a press can be answered for only about 15 seconds
BAD_TOKEN_RETRY = 60


class Status:
    def __init__(self, bot_name: str) -> None:
        self.health = Health(False, "Connecting to Telegram.")
        self._bot_name = bot_name
        self._backoff = Backoff(LONGEST_RETRY)

    def working(self, detail: str, level: int = logging.INFO) -> None:
        self._backoff.reset()
        self._report(Health(True, detail), level)

    async def back_off(self, error: Exception) -> None:
        """Report the failure, and wait until it is worth trying again."""
        self._report(Health(False, str(error)), logging.WARNING)
        if isinstance(error, BadTokenError):
            await asyncio.sleep(BAD_TOKEN_RETRY)
        else:
            await self._backoff.wait(error)

    def _report(self, health: Health, level: int) -> None:
        if health != self.health:
            log.log(level, "Bot %s: %s", self._bot_name, health.detail)
        self.health = health
