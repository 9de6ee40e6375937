"""Requests are found by their asker, risk, rule, route, verdict and approvers, and more words."""

import json
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

from gateway.infra.text.search import BETWEEN_FIELDS, searchable, without_markdown_marks

revision = "0018"
down_revision = "0017"

_BATCH = 500
_INDEXED = ("asked_by", "rule", "route", "verdict", "decided_by")
_ADDED = ("risk", *_INDEXED)
_READ = ("seq", "payload", "context", "rules", "deliberation", "closure")

requests = sa.table("requests", sa.column("search", sa.Text), *map(sa.column, (*_READ, *_ADDED)))
terms = sa.table("terms", *map(sa.column, ("request_seq", "term", "value")))


def upgrade() -> None:
    for name in _ADDED:
        op.add_column("requests", sa.Column(name, sa.Text()))
    op.drop_index("requests_tallied", "requests")
    _fill_in()
    for name in _INDEXED:
        _index_where_given(f"requests_by_{name}", [name, "seq"], name)
    counted = ["status", "kind", "responder", "verdict", "risk", "rule", "route", "decided_by"]
    counted += ["asked_by", "producer", "agent_id"]
    tallied = [*counted, "owner", "addressee", "decided_at"]
    _index_where_given("requests_tallied", tallied, "decided_at")


def _index_where_given(name: str, columns: list[str], given: str) -> None:
    is_given = sa.text(f"{given} IS NOT NULL")
    op.create_index(name, "requests", columns, sqlite_where=is_given, postgresql_where=is_given)


def _fill_in() -> None:
    """The JSON is read here, as PostgreSQL's own functions refuse a text with a NUL in it."""
    db = op.get_bind()
    read = sa.select(*(requests.c[name] for name in _READ)).order_by(requests.c.seq).limit(_BATCH)
    change = sa.update(requests).where(requests.c.seq == sa.bindparam("number"))
    change = change.values(search=requests.c.search + sa.bindparam("more_words"))
    last = 0
    while rows := db.execute(read.where(requests.c.seq > last)).all():
        db.execute(change, [_columns(row) for row in rows])
        if approvers := [term for row in rows for term in _earlier_approvers(row)]:
            db.execute(sa.insert(terms), approvers)
        last = rows[-1].seq


def _columns(row: Any) -> dict[str, Any]:
    context, rules = json.loads(row.context), json.loads(row.rules)
    closure = json.loads(row.closure) if row.closure else {}
    return {
        "number": row.seq,
        "asked_by": context["askedBy"],
        "risk": rules["risk"],
        "rule": rules.get("rule"),
        "route": rules.get("route"),
        "verdict": closure["outcome"]["verdict"] if closure else None,
        "decided_by": closure.get("by"),
        "more_words": BETWEEN_FIELDS + searchable(_more_words(json.loads(row.payload), context)),
    }


def _more_words(payload: dict[str, Any], context: dict[str, Any]) -> Iterator[str]:
    yield context["askedBy"]
    yield from payload.get("tags", ())
    if producer := context.get("producer"):
        yield producer
    message = payload.get("message") or ""
    if (words := without_markdown_marks(message)) != message:
        yield words


def _earlier_approvers(row: Any) -> list[dict[str, Any]]:
    if not (row.closure and row.deliberation):
        return []
    closure = json.loads(row.closure)
    is_approved = closure["outcome"]["verdict"] in ("approved", "approved_part")
    if not (is_approved and json.loads(row.rules)["ownersOnly"]):
        return []
    names = {vote["by"] for vote in json.loads(row.deliberation)["votes"]} - {closure.get("by")}
    return [{"request_seq": row.seq, "term": "earlier_approver", "value": name} for name in names]
