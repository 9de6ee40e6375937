"""Telling other replicas whom to wake. PostgreSQL delivers it if, and when, the change commits."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress

from sqlalchemy import Connection, bindparam, func, select

from gateway.infra.db.base import Listener
from gateway.infra.db.prepared import Prepared
from gateway.infra.db.statements import is_postgres

CHANNEL = "sayso"
_LONGEST_PAYLOAD = 7999  # PostgreSQL's limit, in bytes
_NOTIFY = Prepared(select(func.pg_notify(CHANNEL, bindparam("payload"))))
_ANYTHING = "*"


def notify_replicas(
    db: Connection, sender: int, topics: Collection[str], queue_names: Collection[str]
) -> None:
    if is_postgres(db) and (topics or queue_names):
        for payload in _payloads(sender, list(topics), list(queue_names)):
            _NOTIFY.run_soon(db, {"payload": payload})


def deliver(payload: str, me: int, listener: Listener) -> None:
    """Hand a notification on. One that cannot be read could have been about anything."""
    with suppress(ValueError, TypeError):
        sender, topics, queue_names = json.loads(payload)
        # Our own topics too: a commit whose reply was lost on the way has woken nobody here.
        listener.wake(topics, () if sender == me else queue_names)
        return
    listener.wake_all()


def _payloads(sender: int, topics: list[str], queue_names: list[str]) -> Iterator[str]:
    payload = json.dumps([sender, topics, queue_names])
    if len(payload) <= _LONGEST_PAYLOAD:
        yield payload
    elif len(topics) + len(queue_names) == 1:
        yield _ANYTHING
    else:
        yield from _payloads(sender, topics[::2], queue_names[1::2])
        yield from _payloads(sender, topics[1::2], queue_names[::2])
