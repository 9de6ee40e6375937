"""Bringing a database up to this version's schema."""

from collections.abc import Callable
from pathlib import Path

from sqlalchemy import Connection, inspect, text

from gateway.model.errors import StartupError

_FOLDER = Path(__file__).with_name("migrations")


def migrate(db: Connection, before_changing: Callable[[], None] | None) -> None:
    """Runs in the caller's transaction, so a failed migration changes nothing."""
    if format_of(db) != newest_format():
        _upgrade(db, before_changing)


def newest_format() -> str:
    """A migration's file is named for its revision, so most starts need not import Alembic."""
    return max(path.name.partition("_")[0] for path in _FOLDER.glob("versions/[0-9]*.py"))


def format_of(db: Connection) -> str | None:
    if not inspect(db).has_table("alembic_version"):
        return None
    revision: str | None = db.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def _upgrade(db: Connection, before_changing: Callable[[], None] | None) -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.runtime.migration import MigrationContext
    from alembic.script import ScriptDirectory

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    current = MigrationContext.configure(db).get_current_revision()
    if current is not None and current not in known:
        raise StartupError(
            f"The database has format {current}, from a newer Sayso; this one reads up to "
            f"{known[0]}. Upgrade Sayso. The database was not changed."
        )
    if before_changing:
        before_changing()
    command.upgrade(config, "head")
