"""A copy keeps whom it names, and whether its reader asked for it."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.add_column("copies", sa.Column("awaited", sa.Text()))
    op.add_column(
        "copies", sa.Column("on_demand", sa.Boolean(), nullable=False, server_default=sa.false())
    )
