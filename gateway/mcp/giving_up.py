"""Noticing that a caller has given up on a call whose connection it leaves open.

Clients from before protocol 2026-07-28 say so in another POST, which may reach another replica.
"""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from pydantic_core import from_json

from gateway.model.actors import Actor
from gateway.services.core import Core


@asynccontextmanager
async def watching(core: Core, actor: Actor, body: bytes) -> AsyncIterator[Callable[[], bool]]:
    """Gives whether the caller has since cancelled the call in `body`.

    Clients that share a key may number their calls alike, so a yes is no reason to stop one.
    """
    message = _as_object(body)
    params = message.get("params")
    if message.get("method") == "notifications/cancelled" and isinstance(params, dict):
        cancelled = _topic(core, actor, params.get("requestId"))
        await core.transact(lambda ledger: ledger.topics.add(cancelled))
    with core.signals.watching(_topic(core, actor, message.get("id"))) as given_up:
        yield given_up.is_set


def _as_object(body: bytes) -> dict[str, Any]:
    try:
        message = from_json(body)
    except ValueError:
        return {}  # the SDK says what is wrong with it
    return message if isinstance(message, dict) else {}


def _topic(core: Core, actor: Actor, call_id: object) -> str:
    return "call:" + core.digest("mcp call", f"{actor.name}:{call_id}")
