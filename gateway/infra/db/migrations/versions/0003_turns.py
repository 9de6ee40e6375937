"""Sessions and turns, and jobs that no request owes."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    with op.batch_alter_table("outbox") as outbox:
        outbox.alter_column("request_id", existing_type=sa.Text(), nullable=True)
    op.create_table(
        "sessions",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("id", sa.Text(), nullable=False, unique=True),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("key", sa.Text()),
        sa.Column("agent_id", sa.Text(), nullable=False, unique=True),
        sa.Column("awaits", sa.Text()),
        sa.Column("due_at", sa.BigInteger()),
        sa.Column("idle_since", sa.BigInteger()),
        sa.Column("record", sa.Text(), nullable=False),
    )
    _index_where_set("sessions_by_key", "sessions", "key", "origin", "seq")
    _index_where_set("sessions_awaiting", "sessions", "awaits")
    _index_where_set("sessions_due", "sessions", "due_at")
    _index_where_set("sessions_idle", "sessions", "idle_since")
    of_session = sa.ForeignKey("sessions.id", ondelete="CASCADE")
    op.create_table(
        "turns",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("session_id", sa.Text(), of_session, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("asked", sa.Text(), unique=True),
        sa.Column("idempotency_key", sa.Text(), unique=True),
        sa.Column("record", sa.Text(), nullable=False),
    )
    op.create_index("turns_of_session", "turns", ["session_id", "position"], unique=True)


def _index_where_set(name: str, table: str, first: str, *others: str) -> None:
    is_set = sa.text(f"{first} IS NOT NULL")
    op.create_index(name, table, [first, *others], sqlite_where=is_set, postgresql_where=is_set)
