"""Steps are sealed and chained, and a rule may keep its requests longer.

The gateway's next start chains the requests that are there, as that needs its key.
"""

import sqlalchemy as sa
from alembic import op

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    for name in ("state_before", "state_after", "seal"):
        op.add_column("steps", sa.Column(name, sa.Text()))
    op.create_table(
        "chain",
        sa.Column(
            "position",
            sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
            primary_key=True,
            autoincrement=False,
        ),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("request_id", sa.Text(), nullable=False),
        sa.Column("step_id", sa.BigInteger(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
    )
    op.create_index("chain_of_request", "chain", ["request_id", "position"])

    op.add_column("requests", sa.Column("kept_until", sa.BigInteger()))
    is_closed = sa.text("decided_at IS NOT NULL")
    op.create_index(
        "requests_to_delete",
        "requests",
        ["kept_until", "decided_at"],
        sqlite_where=is_closed,
        postgresql_where=is_closed,
    )
