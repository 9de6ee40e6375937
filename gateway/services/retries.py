"""Telling a retry from a new request, for askers that have no idempotency key to send."""

from datetime import timedelta

from gateway.model import clock
from gateway.model.actors import Actor, AgentActor
from gateway.model.asks import Ask
from gateway.model.requests import Request
from gateway.services.asking import Asking
from gateway.services.core import Core

_KEY_PREFIX = "same-words:"
_ANSWER_KEPT_FOR = timedelta(minutes=10)


class Retries:
    """The words stand in for the key, until their request is over and done with."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._asking = Asking(core)

    async def open(self, actor: Actor, ask: Ask) -> Request:
        # An agent's next turn retries nothing: it was told the outcome in its message.
        turn_id = actor.agent.turn_id if isinstance(actor, AgentActor) else None
        key = f"{_KEY_PREFIX}{turn_id or ''}:{self._asking.fingerprint(ask)}"
        opened = await self._asking.open(actor, ask, key)
        if opened.created or _is_still_awaited(opened.request):
            return opened.request
        await self.collected(opened.request.id)
        return (await self._asking.open(actor, ask, key)).request

    async def collected(self, request_id: str) -> None:
        """Its asker has the outcome, so the same words are a new request from now on."""
        await self._core.transact(
            lambda ledger: ledger.tx.requests.free_idempotency_key(request_id, _KEY_PREFIX)
        )


def _is_still_awaited(request: Request) -> bool:
    """An answer may come between a dropped call and its retry. An approval is never given twice."""
    if request.closure is None:
        return True
    if request.rules.owners_only or not request.context.blocking:
        return False
    return clock.now() - request.closure.at < _ANSWER_KEPT_FOR
