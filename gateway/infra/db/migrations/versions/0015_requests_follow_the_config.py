"""Waiting requests follow the config: which of them do, which are stuck, and withdrawn cards."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("copies", _flag("withdrawn"))
    op.add_column("requests", _flag("follows_config"))
    follows = sa.text("follows_config = true")
    op.create_index(
        "requests_following_config",
        "requests",
        ["follows_config", "seq"],
        sqlite_where=follows,
        postgresql_where=follows,
    )
    request = sa.ForeignKey("requests.id", ondelete="CASCADE")
    op.create_table(
        "out_of_reach",
        sa.Column("request_id", sa.Text(), request, primary_key=True),
        sa.Column("told", sa.Boolean(), nullable=False),
    )
    _mark_waiting_requests()


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())


def _mark_waiting_requests() -> None:
    db = op.get_bind()
    waiting = db.execute(sa.text("SELECT seq, rules FROM requests WHERE status = 'pending'"))
    marked = [{"seq": row.seq} for row in waiting if _names_people(json.loads(row.rules))]
    if marked:
        db.execute(sa.text("UPDATE requests SET follows_config = true WHERE seq = :seq"), marked)


def _names_people(rules: dict[str, object]) -> bool:
    return bool(rules.get("route") or rules.get("notBy")) or rules.get("approvalsNeeded", 1) != 1
