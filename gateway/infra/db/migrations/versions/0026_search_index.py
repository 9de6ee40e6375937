"""Each database's own index of trigrams, so that a search for a rare word reads few requests."""

import logging

import sqlalchemy as sa
from alembic import op
from sqlalchemy.exc import DBAPIError

revision = "0026"
down_revision = "0025"

log = logging.getLogger("gateway.infra.db.migrate")

_ADD = "INSERT INTO search_index (rowid, search, id) VALUES (new.seq, new.search, new.id);"
_REMOVE = (
    "INSERT INTO search_index (search_index, rowid, search, id) "
    "VALUES ('delete', old.seq, old.search, old.id);"
)


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        _on_postgres(op.get_bind())
    else:
        _on_sqlite()


def _on_sqlite() -> None:
    """The text is folded already. The index only finds candidates, so it needs no positions."""
    op.execute(
        "CREATE VIRTUAL TABLE search_index USING fts5(search, id, content = requests, "
        "content_rowid = seq, tokenize = 'trigram case_sensitive 1', detail = none, columnsize = 0)"
    )
    op.execute("INSERT INTO search_index (search_index) VALUES ('rebuild')")
    op.execute(f"CREATE TRIGGER search_added AFTER INSERT ON requests BEGIN {_ADD} END")
    op.execute(f"CREATE TRIGGER search_removed AFTER DELETE ON requests BEGIN {_REMOVE} END")
    op.execute(
        "CREATE TRIGGER search_changed AFTER UPDATE OF search ON requests "
        f"BEGIN {_REMOVE} {_ADD} END"
    )


def _on_postgres(db: sa.Connection) -> None:
    try:
        with db.begin_nested():
            op.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
    except DBAPIError:
        log.warning("This user cannot create the extension pg_trgm, so searches have no index.")
        return
    where = "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'pg_trgm'"
    trigrams = f"{db.scalar(sa.text(where))}.gin_trgm_ops"
    # Whichever write fills the list of new entries must merge it, while other commits wait.
    op.execute(
        f"CREATE INDEX search_index ON requests USING gin (search {trigrams}, id {trigrams}) "
        "WITH (gin_pending_list_limit = 256)"
    )
