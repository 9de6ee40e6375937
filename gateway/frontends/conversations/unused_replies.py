"""Typed replies that reached no hook, callback, turn or waiting asker, for `sayso doctor`."""

from collections.abc import Callable
from datetime import datetime, timedelta

from gateway.core.logic.views import event_of
from gateway.core.sql.tables import Tables
from gateway.features.queue.sql import History
from gateway.frontends.conversations.model import (
    reply_key,
)
from gateway.frontends.turns.sql import Turns
from gateway.model.events import Event, EventName
from gateway.model.requests import Request

LOOK_BACK = timedelta(days=7)
_MOST_LOOKED_AT = 1000


def unused_replies(
    tables: Tables, is_hooked: Callable[[Event], bool], now: datetime
) -> list[Request]:
    """The newest first. It goes by today's hooks, and cannot see an asker that polls."""
    ids = History(tables.db).closed_with_text_since(now - LOOK_BACK, _MOST_LOOKED_AT)
    replied = filter(_was_typed, filter(None, map(tables.requests.get, ids)))
    return [request for request in replied if not _was_consumed(tables, is_hooked, request)]


def _was_typed(request: Request) -> bool:
    response = request.response
    if response is None or not request.decided_by_someone:
        return False
    return bool(response.custom_reply) or any(answer.text for answer in response.answers or ())


def _was_consumed(tables: Tables, is_hooked: Callable[[Event], bool], request: Request) -> bool:
    if request.rules.callback or is_hooked(event_of(EventName.RESPONDED, request)):
        return True
    turns = Turns(tables.db)
    if turns.by_idempotency_key(reply_key(request.id)) or turns.that_asked(request.id):
        return True
    # An asker that wanted a conversation was not waiting for text.
    return request.context.blocking and not request.payload.on_reply
