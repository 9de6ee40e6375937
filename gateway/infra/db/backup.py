"""Backing up a SQLite database that may be in use, and marking the file as a backup."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from gateway.model.errors import SaysoError

# The mark is in the file's header, so a database of any format can carry it.
BACKUP_MARK = 1


class BackupError(SaysoError):
    code = "backup_failed"


def back_up(database: Path, target: Path) -> None:
    """The target appears whole or not at all, for its owner alone, and replaces nothing."""
    try:
        if os.path.lexists(target):
            raise FileExistsError
        with TemporaryDirectory(prefix=".sayso-backup-", dir=target.parent) as folder:
            draft = Path(folder, "draft.db")
            draft.touch(0o600)
            _copy(database, draft)
            _mark_and_check(draft)
            _sync(draft)
            target.touch(0o600, exist_ok=False)  # the name may have been taken meanwhile
            draft.replace(target)
        _sync(target.parent)
    except FileExistsError:
        raise BackupError(f"{target} exists, and was left as it is. Name a new file.") from None
    except OSError as error:
        message = f"Cannot write {target}: {error.strerror}. Name a file in another folder."
        raise BackupError(message) from None
    except sqlite3.Error as error:
        raise BackupError(
            f"Cannot copy {database} to {target}: {error}. "
            "Check that this user can open the database, and that there is room for a copy."
        ) from None


def mark_if_copied(db: sqlite3.Connection) -> None:
    """Version 0.1.0 wrote no mark, but its backups bear the signs of `VACUUM INTO`.

    They are not in WAL mode, as a gateway's own file is. And they carry on its count of changes to
    the schema, where a file that was rebuilt from a dump counts one for each table and index.
    """
    (mode,) = db.execute("PRAGMA journal_mode").fetchone()
    if mode == "wal":
        return
    (changes,) = db.execute("PRAGMA schema_version").fetchone()
    (objects,) = db.execute("SELECT count(sql) FROM sqlite_master").fetchone()
    if changes > objects:
        _mark_as_backup(db)


def _copy(database: Path, draft: Path) -> None:
    """It reads one snapshot, holds up no writer, and leaves out what was deleted."""
    with closing(sqlite3.connect(f"{database.absolute().as_uri()}?mode=rw", uri=True)) as db:
        db.execute("VACUUM INTO ?", [draft.absolute().as_uri()])


def _mark_and_check(draft: Path) -> None:
    with closing(sqlite3.connect(draft)) as db:
        _mark_as_backup(db)
        (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise sqlite3.DatabaseError(verdict)


def _mark_as_backup(db: sqlite3.Connection) -> None:
    db.execute(f"PRAGMA user_version = {BACKUP_MARK}")


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
