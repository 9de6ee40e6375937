"""A model that repeats a call without an idempotency key gets its first request back."""

from datetime import timedelta

from gateway.core.context import AppContext
from gateway.flows.open_request import fingerprint_of, open_request
from gateway.model import clock
from gateway.model.actors import Actor, AgentActor
from gateway.model.asks import Ask
from gateway.model.requests import Request

_KEY_PREFIX = "same-words:"
_ANSWER_KEPT_FOR = timedelta(minutes=10)


async def open_unless_retried(ctx: AppContext, actor: Actor, ask: Ask) -> Request:
    """The request's words serve as its key, until its asker has collected the outcome."""
    # An agent's next turn retries nothing: it was told the outcome in its message.
    turn_id = actor.agent.turn_id if isinstance(actor, AgentActor) else None
    key = f"{_KEY_PREFIX}{turn_id or ''}:{fingerprint_of(ctx, ask)}"
    opened = await open_request(ctx, actor, ask, key)
    if opened.created or _is_still_awaited(opened.request):
        return opened.request
    await note_collected(ctx, opened.request.id)
    return (await open_request(ctx, actor, ask, key)).request


async def note_collected(ctx: AppContext, request_id: str) -> None:
    """Its asker has the outcome, so the same words are a new request from now on."""
    await ctx.write(lambda txn: txn.requests.free_idempotency_key(request_id, _KEY_PREFIX))


def _is_still_awaited(request: Request) -> bool:
    """An answer may come between a dropped call and its retry. An approval is never given twice."""
    if request.resolution is None:
        return True
    if request.rules.owners_only or not request.context.blocking:
        return False
    return clock.now() - request.resolution.at < _ANSWER_KEPT_FOR
