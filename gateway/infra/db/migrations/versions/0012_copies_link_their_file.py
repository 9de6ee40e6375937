"""A copy keeps the link to the file that holds its whole text."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("copies", sa.Column("attached_link", sa.Text()))
