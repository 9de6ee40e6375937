"""Checking that a gateway run by this user could use the data directory."""

import os
from pathlib import Path

from gateway.app.data_dir import LOCAL_KEY_FILE, read_secret
from gateway.model.findings import Finding, failure
from gateway.model.settings import Config
from gateway.store.opening import SQLITE_FILE

_SQLITE_SUFFIXES = (".db", ".db-wal", ".db-shm", ".lock")
_FIX = "Run this as the gateway's user, or set dataDir to a folder that this user owns."


def check_data_dir(config: Config) -> Finding | None:
    """Raises `StartupError` for a local key that cannot be read."""
    folder = config.data_dir
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        return failure(f"This user cannot write in {folder}. {_FIX}")
    if nearest == folder and not _may_change_mode(folder):
        return failure(f"{folder} belongs to another user, so it cannot be made private. {_FIX}")
    for path in _sqlite_files(config):
        if path.exists() and not os.access(path, os.W_OK):
            return failure(
                f"This user cannot write to {path}. "
                "Run this as the gateway's user, or give the file to that user."
            )
    if not config.keys and (folder / LOCAL_KEY_FILE).exists():
        read_secret(folder / LOCAL_KEY_FILE)
    return None


def _may_change_mode(folder: Path) -> bool:
    return os.geteuid() in (0, folder.stat().st_uid)


def _sqlite_files(config: Config) -> list[Path]:
    if config.database:
        return []
    return [(config.data_dir / SQLITE_FILE).with_suffix(suffix) for suffix in _SQLITE_SUFFIXES]
