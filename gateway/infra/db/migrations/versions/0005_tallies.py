"""An index from which facets count closed requests."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    counted = ["status", "kind", "responder", "producer", "agent_id"]
    is_closed = sa.text("decided_at IS NOT NULL")
    op.create_index(
        "requests_tallied",
        "requests",
        [*counted, "owner", "addressee", "decided_at"],
        sqlite_where=is_closed,
        postgresql_where=is_closed,
    )
