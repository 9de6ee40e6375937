"""A lease names its replica in place of a time, and a lane's pause is stored."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("outbox", sa.Column("leased_to", sa.Integer()))
    op.add_column("outbox", sa.Column("pauses_until", sa.BigInteger()))
    op.execute("UPDATE outbox SET leased = false, due_at = created_at WHERE leased")
    for name, column in (("outbox_leases", "leased_to"), ("outbox_pauses", "pauses_until")):
        is_set = sa.text(f"{column} IS NOT NULL")
        op.create_index(
            name, "outbox", ["lane", column], sqlite_where=is_set, postgresql_where=is_set
        )
