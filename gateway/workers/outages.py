"""Recording work that has been done, however long the database is away."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from itertools import count
from typing import TypeVar

from gateway.model.errors import UnavailableError

log = logging.getLogger(__name__)

T = TypeVar("T")

_RETRY_SECONDS = 0.5


async def despite_outages(record: Callable[[], Awaitable[T]]) -> T:
    """Giving up would mean doing the work again: a second card, or a hook that fires twice."""
    tries = count()
    while True:
        try:
            return await record()
        except UnavailableError as error:
            if next(tries) == 0:
                log.warning("Finished work is waiting to be recorded. %s", error)
        await asyncio.sleep(_RETRY_SECONDS)
