"""Typed replies that nothing consumed: someone wrote, and may be waiting for a response."""

from collections.abc import Callable
from datetime import datetime, timedelta

from gateway.conversations.records import reply_key
from gateway.model.events import Event, EventName
from gateway.model.requests import Request
from gateway.rules.views import event_of
from gateway.store.tx import Tx

LOOK_BACK = timedelta(days=7)
_MOST_LOOKED_AT = 1000


def unheard_replies(tx: Tx, is_hooked: Callable[[Event], bool], now: datetime) -> list[Request]:
    """The newest first. Hooks count as they are now, and an asker that polls cannot be seen."""
    ids = tx.history.closed_with_text_since(now - LOOK_BACK, _MOST_LOOKED_AT)
    replied = filter(_was_typed, filter(None, map(tx.requests.get, ids)))
    return [request for request in replied if not _was_consumed(tx, is_hooked, request)]


def _was_typed(request: Request) -> bool:
    response = request.response
    if response is None or not request.decided_by_someone:
        return False
    return bool(response.custom_reply) or any(answer.text for answer in response.answers or ())


def _was_consumed(tx: Tx, is_hooked: Callable[[Event], bool], request: Request) -> bool:
    if request.rules.callback or is_hooked(event_of(EventName.RESPONDED, request)):
        return True
    if tx.turns.repeated(reply_key(request.id)) or tx.turns.that_asked(request.id):
        return True
    # An asker that wanted a conversation was not waiting for text.
    return request.context.blocking and not request.payload.on_reply
