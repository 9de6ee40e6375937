"""Comments and prompts are posted under a card, and a reply to one must find that card."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.create_table(
        "comment_messages",
        sa.Column("copy_id", sa.Text(), primary_key=True),
        sa.Column("position", sa.Integer(), primary_key=True),
        sa.Column("part", sa.Integer(), primary_key=True),
        sa.Column("bot", sa.Text()),
        sa.Column("chat", sa.Text()),
        sa.Column("message_id", sa.Text()),
        sa.ForeignKeyConstraint(["copy_id"], ["copies.id"], ondelete="CASCADE"),
    )
    op.create_index("comment_messages_in_chat", "comment_messages", ["bot", "chat", "message_id"])
    op.create_table(
        "prompts",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("copy_id", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("button", sa.Text(), nullable=False),
        sa.Column("is_open", sa.Boolean(), nullable=False),
        sa.Column("bot", sa.Text()),
        sa.Column("chat", sa.Text()),
        sa.Column("message_id", sa.Text()),
        sa.ForeignKeyConstraint(["copy_id"], ["copies.id"], ondelete="CASCADE"),
    )
    op.create_index("prompts_of_copy", "prompts", ["copy_id"])
    op.create_index("prompts_in_chat", "prompts", ["bot", "chat", "message_id"])
