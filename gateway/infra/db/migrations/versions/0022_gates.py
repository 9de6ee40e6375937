"""The calls that gates hold, and the tool definitions that they have seen."""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.create_table(
        "gate_calls",
        sa.Column(
            "request_id",
            sa.Text(),
            sa.ForeignKey("requests.id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("digest", sa.Text()),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("replica", sa.Integer()),
        sa.Column("busy_until", sa.BigInteger()),
        sa.Column("comments_told", sa.Integer(), nullable=False),
        sa.Column("in_doubt", sa.Text()),
        sa.Column("expires_at", sa.BigInteger()),
        sa.Column("key_id", sa.Text()),
        sa.Column("nonce", sa.LargeBinary()),
        sa.Column("result", sa.LargeBinary()),
    )
    op.create_index("gate_calls_by_digest", "gate_calls", ["digest"], unique=True)
    op.create_index("gate_calls_by_state", "gate_calls", ["state"])
    op.create_index("gate_calls_expiring", "gate_calls", ["expires_at"])
    op.create_table(
        "gate_tools",
        sa.Column("gate", sa.Text(), primary_key=True),
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column("definition", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("request_id", sa.Text()),
        sa.Column("seen_at", sa.BigInteger(), nullable=False),
    )
