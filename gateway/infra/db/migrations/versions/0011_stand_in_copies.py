"""A copy may only say whom a request waits for."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("copies", sa.Column("waits_for", sa.Text(), nullable=True))
