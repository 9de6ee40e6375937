"""A remembered approval and "Use best judgment" get responders of their own."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_TAKING_THE_FALLBACK = ("best_judgment", "stop_asking")

requests = sa.table("requests", *map(sa.column, ("seq", "payload", "closure", "responder")))


def upgrade() -> None:
    db = op.get_bind()
    hints = (requests.c.closure.contains(f'"{it}"') for it in ("remembered", *_TAKING_THE_FALLBACK))
    for seq in db.scalars(sa.select(requests.c.seq).where(sa.or_(*hints))).all():
        row = db.execute(sa.select(requests).where(requests.c.seq == seq)).one()
        closure = json.loads(row.closure)
        if responder := _responder(json.loads(row.payload), closure):
            closure["outcome"]["responder"] = responder
            stored = json.dumps(closure, separators=(",", ":"))
            change = sa.update(requests).where(requests.c.seq == seq)
            db.execute(change.values(responder=responder, closure=stored))


def _responder(payload: dict[str, Any], closure: dict[str, Any]) -> str | None:
    if closure.get("surface") == "remembered":
        return "remembered"
    action = closure.get("response", {}).get("actionId")
    return "best_judgment" if "intent" in payload and action in _TAKING_THE_FALLBACK else None
