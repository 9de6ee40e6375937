"""An agent of a key holds a digest of that key's token, and ends when the token does."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("agents", sa.Column("key_digest", sa.Text(), nullable=True))
    # No token was recorded, so the next start fills it in. A hook's or a bot's name has a colon.
    op.execute("UPDATE agents SET key_digest = '' WHERE owner NOT LIKE '%:%'")
    is_set = sa.text("key_digest IS NOT NULL")
    op.create_index(
        "agents_of_token", "agents", ["key_digest"], sqlite_where=is_set, postgresql_where=is_set
    )
