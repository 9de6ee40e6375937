"""The index of closing times holds the sort keys, so a window is sorted with no row read."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    carried = ["status", "kind", "owner", "addressee", "producer", "agent_id"]
    is_closed = sa.text("decided_at IS NOT NULL")
    op.drop_index("requests_by_decision", "requests")
    op.create_index(
        "requests_by_decision",
        "requests",
        ["decided_at", "seq", *carried, "expiry_order", "risk_order"],
        sqlite_where=is_closed,
        postgresql_where=is_closed,
    )
