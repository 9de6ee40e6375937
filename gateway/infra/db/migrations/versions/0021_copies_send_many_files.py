"""A copy keeps track of each file that is sent with it, where it knew of only one.

That one held all of a request's texts together. A card that is drawn again gets a file for each.
"""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.add_column("copies", sa.Column("files", sa.Text()))
    op.drop_column("copies", "attached")
    op.drop_column("copies", "attached_link")
