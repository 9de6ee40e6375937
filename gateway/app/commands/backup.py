"""`sayso backup`: copy the SQLite database, whether or not the gateway is running."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from gateway.app.commands.options import add_config_option
from sayso.cli.parser import add_examples
from sayso.cli.terminal import print_json, print_text

if TYPE_CHECKING:
    from gateway.app.loaded_config import LoadedConfig


SUMMARY = "copy the SQLite database to a new file, even while the gateway runs"

_ON_POSTGRES = (
    "This gateway's database is PostgreSQL, which has its own tool: "
    "pg_dump --format=custom --file=FILE DATABASE_URL. Keep the encryption key too. "
    "After a restore, run `sayso after-restore` before you start the gateway."
)


def configure(parser: argparse.ArgumentParser) -> None:
    add_config_option(parser)
    parser.add_argument("file", type=Path, metavar="FILE", help="the copy; it must not exist yet")
    add_examples(
        parser,
        "sayso backup /var/backups/sayso.db",
        then="Keep the encryption key too. docs/how-to/upgrades.md says how to restore.",
    )


def run(args: argparse.Namespace) -> int:
    from gateway.app.commands.execution import with_config

    async def command(loaded: "LoadedConfig") -> int:
        return _back_up(args, loaded)

    return with_config(args, command, needs_brain=False)


def _back_up(args: argparse.Namespace, loaded: "LoadedConfig") -> int:
    from gateway.app.data_dir import KEY_FILE
    from gateway.infra.db.backup import BackupError, back_up
    from gateway.infra.db.opening import SQLITE_FILE

    config, target = loaded.config, args.file.absolute()
    if config.database:
        raise BackupError(_ON_POSTGRES)
    # The store is not opened, as that would migrate what is being saved before an upgrade.
    database, key_file = config.data_dir / SQLITE_FILE, config.data_dir / KEY_FILE
    if not os.path.lexists(database):
        raise BackupError(
            f"This user sees no database at {database}. Run this as the gateway's user, in its "
            "folder, or name its config with --config or SAYSO_CONFIG."
        )
    back_up(database, target)
    key = key_file if key_file.exists() and not config.encryption_key else "SAYSO_ENCRYPTION_KEY"
    size = target.stat().st_size
    if args.json:
        print_json({"file": str(target), "bytes": size, "encryptionKeyIn": str(key)})
    else:
        print_text(
            f"Wrote {target} ({size:,} bytes).\n"
            f"To restore it you also need the encryption key in {key}, which is not in the copy."
        )
    return 0
