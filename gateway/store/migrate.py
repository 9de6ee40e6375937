"""Bringing a database up to this version's schema."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from gateway.model.errors import StartupError


def migrate(db: Connection) -> None:
    """Runs in the caller's transaction, so a failed migration changes nothing."""
    config = Config(attributes={"connection": db})
    folder = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    current = MigrationContext.configure(db).get_current_revision()
    if current is not None and current not in known:
        raise StartupError(
            f"The database has format {current}, from a newer Sayso; this one reads up to "
            f"{known[0]}. Upgrade Sayso. The database was not changed."
        )
    if current != known[0]:
        command.upgrade(config, "head")
