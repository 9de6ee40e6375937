"""Reading past requests, to replay them."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Select, inspect, null, select

from gateway.core.sql.requests import SELECT_REQUESTS, request_from
from gateway.infra.db.schema import requests
from gateway.model.requests import Request

BATCH = 200


def requests_opened(db: Connection, start: datetime, end: datetime) -> Iterator[Request]:
    """The oldest first. Each batch is a short read of its own, which holds up no gateway."""
    opened = (requests.c.created_at >= start, requests.c.created_at < end)
    query = _in_any_format(db).where(*opened).order_by(requests.c.seq).limit(BATCH)
    last = 0
    while rows := db.execute(query.where(requests.c.seq > last)).all():
        yield from map(request_from, rows)
        last = rows[-1].seq


def past_request(db: Connection, request_id: str) -> Request | None:
    row = db.execute(_in_any_format(db).where(requests.c.id == request_id)).first()
    return request_from(row) if row else None


def _in_any_format(db: Connection) -> Select[*tuple[Any, ...]]:
    """A draft can be tried before an upgrade, on a database that lacks the newer columns."""
    stored = {column["name"] for column in inspect(db).get_columns(requests.name)}
    wanted = SELECT_REQUESTS.selected_columns
    return select(*(it if it.name in stored else null().label(it.name) for it in wanted))
