"""Waiting for a response's turn to end. The turn runs whether or not anyone waits."""

import asyncio
from collections.abc import AsyncIterator

from gateway.model.errors import UnavailableError
from gateway.responses.reading import Found, find
from gateway.services.core import Core
from gateway.turns.sessions import wait_for_end

# Well within the time for which proxies let a connection stay silent.
HEARTBEAT_SECONDS = 10.0
_OUTAGE_SECONDS = 1


async def after_at_most(core: Core, found: Found, seconds: float) -> Found:
    if found.turn.ended:
        return found
    await wait_for_end(core, found.turn.id, seconds)
    return await core.store.read(lambda tx: find(tx, found.caller, found.id))


async def until_ended(core: Core, found: Found) -> AsyncIterator[Found]:
    """The response as it stands at each heartbeat, and lastly as it has ended."""
    while not found.turn.ended:
        if core.signals.closing:
            raise UnavailableError(
                f"The gateway is stopping. Read {found.id} back later to see how it ended.",
                detail={"response_id": found.id},
            )
        try:
            found = await after_at_most(core, found, HEARTBEAT_SECONDS)
        except UnavailableError:  # the turn outlasts an outage, so its caller does too
            await asyncio.sleep(_OUTAGE_SECONDS)
        yield found
