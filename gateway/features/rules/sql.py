"""Reading past requests, to replay them."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import Connection

from gateway.core.sql.requests import SELECT_REQUESTS, request_from
from gateway.infra.db.schema import requests
from gateway.model.requests import Request

BATCH = 200


def requests_opened(db: Connection, start: datetime, end: datetime) -> Iterator[Request]:
    """The oldest first. Each batch is a short read of its own, which holds up no gateway."""
    opened = (requests.c.created_at >= start, requests.c.created_at < end)
    query = SELECT_REQUESTS.where(*opened).order_by(requests.c.seq).limit(BATCH)
    last = 0
    while rows := db.execute(query.where(requests.c.seq > last)).all():
        yield from map(request_from, rows)
        last = rows[-1].seq
