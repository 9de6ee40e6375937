"""Uploaded files, the requests that carry them, and how much each key has stored."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.create_table(
        "attachments",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("credential", sa.Text(), nullable=False),
        sa.Column("quota_bytes", sa.BigInteger(), nullable=False),
        sa.Column("complete", sa.Boolean(), nullable=False),
        sa.Column("kept_by", sa.Text(), sa.ForeignKey("requests.id", ondelete="SET NULL")),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.Column("record", sa.Text(), nullable=False),
        sa.Column("key_id", sa.Text()),
        sa.Column("nonce", sa.LargeBinary()),
        sa.Column("sha256_as_sent", sa.LargeBinary()),
    )
    op.create_index("attachments_kept_by", "attachments", ["kept_by", "expires_at"])
    op.create_table(
        "attachment_chunks",
        _part_of_key("attachment_id", "attachments.id"),
        sa.Column("position", sa.Integer(), primary_key=True),
        sa.Column("content", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "attachment_uses",
        _part_of_key("attachment_id", "attachments.id"),
        _part_of_key("request_id", "requests.id"),
    )
    op.create_index("attachment_uses_of_request", "attachment_uses", ["request_id"])
    op.create_table(
        "attachment_totals",
        sa.Column("owner", sa.Text(), primary_key=True),
        sa.Column("quota_bytes", sa.BigInteger(), nullable=False),
    )


def _part_of_key(name: str, refers_to: str) -> sa.Column[str]:
    reference = sa.ForeignKey(refers_to, ondelete="CASCADE")
    return sa.Column(name, sa.Text(), reference, primary_key=True)
