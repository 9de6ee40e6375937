"""A job knows its asker, so that askers can take turns, and a flood of cards can be folded."""

import sqlalchemy as sa
from alembic import op

revision = "0025"
down_revision = "0024"


def upgrade() -> None:
    op.add_column("outbox", sa.Column("asker", sa.Text(), nullable=False, server_default=""))
    op.add_column(
        "outbox", sa.Column("unanswered", sa.Integer(), nullable=False, server_default="0")
    )
    op.execute(
        "UPDATE outbox SET asker = (SELECT owner FROM requests WHERE id = outbox.request_id) "
        "WHERE request_id IS NOT NULL AND lane NOT LIKE 'session:%'"
    )
    op.create_index("outbox_turns", "outbox", ["lane", "asker", "priority", "seq"])
    op.create_table(
        "summaries",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("bot", sa.Text(), nullable=False),
        sa.Column("chat", sa.Text(), nullable=False),
        sa.Column("thread", sa.Text()),
        sa.Column("asker", sa.Text(), nullable=False),
        sa.Column("folded_at", sa.BigInteger(), nullable=False),
        sa.Column("maybe_sent", sa.Boolean(), nullable=False),
        sa.Column("message_chat", sa.Text()),
        sa.Column("message_id", sa.Text()),
    )
    op.add_column("copies", sa.Column("summary_id", sa.Text()))
    was_folded = sa.text("summary_id IS NOT NULL")
    op.create_index(
        "copies_of_summary",
        "copies",
        ["summary_id"],
        sqlite_where=was_folded,
        postgresql_where=was_folded,
    )
    is_queued = sa.text("state = 'queued'")
    op.create_index(
        "copies_queued", "copies", ["state"], sqlite_where=is_queued, postgresql_where=is_queued
    )
