"""Telling other replicas whom to wake. PostgreSQL delivers it if, and when, the change commits."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress

from sqlalchemy import Connection, bindparam, func, select

from gateway.store.peers import Listener
from gateway.store.prepared import Prepared
from gateway.store.statements import is_postgres

CHANNEL = "sayso"
_LONGEST_PAYLOAD = 7999  # PostgreSQL's limit, in bytes
_NOTIFY = Prepared(select(func.pg_notify(CHANNEL, bindparam("payload"))))
_ANYTHING = "*"


class News:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def tell(self, sender: int, topics: Collection[str], lanes: Collection[str]) -> None:
        if is_postgres(self._db) and (topics or lanes):
            for payload in _payloads(sender, list(topics), list(lanes)):
                _NOTIFY.run_last(self._db, {"payload": payload})


def deliver(payload: str, me: int, listener: Listener) -> None:
    """What cannot be read could have been about anything."""
    with suppress(ValueError, TypeError):
        sender, topics, lanes = json.loads(payload)
        # Our own topics too: a commit whose reply was lost on the way has woken nobody here.
        listener.hear(topics, () if sender == me else lanes)
        return
    listener.catch_up()


def _payloads(sender: int, topics: list[str], lanes: list[str]) -> Iterator[str]:
    payload = json.dumps([sender, topics, lanes])
    if len(payload) <= _LONGEST_PAYLOAD:
        yield payload
    elif len(topics) + len(lanes) == 1:
        yield _ANYTHING
    else:
        yield from _payloads(sender, topics[::2], lanes[1::2])
        yield from _payloads(sender, topics[1::2], lanes[::2])
