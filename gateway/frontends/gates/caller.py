"""Who is calling a gate in one HTTP exchange, and whether they are still there."""

import asyncio
import time
from collections.abc import Callable

from gateway.core.logic.access import as_asker
from gateway.core.reading import as_of_now
from gateway.frontends.gates.model import Definition, NotCalledError, PinState
from gateway.frontends.gates.running import Gates
from gateway.frontends.gates.upstream import Upstream
from gateway.model.actors import Actor, Asker

# Time to look at the server, even when an approval comes at the very end of a wait.
_LEAST_SECONDS_TO_LOOK = 5


class Caller:
    def __init__(self, gates: Gates, gate_name: str, actor: Actor, given_up: asyncio.Event) -> None:
        self.gates, self.ctx, self.gate_name = gates, gates.ctx, gate_name
        self.given_up = given_up  # it has cancelled the call, or the exchange is over
        # Told, when the exchange is over, whether the caller was sent its answer.
        self.on_end: Callable[[bool], object] = lambda was_answered: None
        self._actor = actor
        self._deadline = time.monotonic() + self.upstream().gate.wait_seconds

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def is_waiting(self) -> bool:
        return not self.given_up.is_set()

    def asker(self) -> Asker:
        """Raises if the config has dropped its key meanwhile."""
        return as_asker(as_of_now(self.ctx, self._actor))

    def upstream(self) -> Upstream:
        """Raises if the config no longer lets it use the gate."""
        return self.gates.upstream_for(self.asker(), self.gate_name)

    async def usable(self, tool: str, *, afresh: bool = False) -> tuple[Upstream, Definition]:
        """Raises unless the server is there, and has the tool as it was pinned."""
        upstream = self.upstream()
        if afresh or not (upstream.is_ready and upstream.offers(tool)):
            await upstream.look(max(self.seconds_left, _LEAST_SECONDS_TO_LOOK))
            self.upstream()
        if definition := upstream.offers(tool):
            return upstream, definition
        if tool in upstream.shown(PinState.ASKED, PinState.REFUSED):
            raise NotCalledError(self.ctx.say("gates.withheld", tool=tool[:200]))
        raise self.no_such_tool(tool)

    def no_such_tool(self, tool: str) -> NotCalledError:
        why = self.ctx.say("gates.no_such_tool", gate=self.gate_name, tool=tool[:200])
        return NotCalledError(why)
