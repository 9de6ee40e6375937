"""The lock of the one gateway that serves a SQLite file. It ends with its process."""

import fcntl
import os
from contextlib import ExitStack
from pathlib import Path

from gateway.model.errors import StartupError


def claim(database: Path, closing: ExitStack) -> None:
    path = _lock_path(database)
    try:
        lock = closing.enter_context(path.open("a"))
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise StartupError(
            f"Another gateway is serving {database}. Stop it, or give this one its own dataDir."
        ) from None
    except OSError as error:
        message = f"Cannot lock {path}: {error.strerror}. Check that dataDir can be written."
        raise StartupError(message) from None


def is_claimed(database: Path) -> bool:
    try:
        with _lock_path(database).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


def exclude_older_gateway(database: Path) -> None:
    """For a command that is about to migrate: a gateway of its own version would have done so."""
    if is_claimed(database):
        raise StartupError(
            f"This Sayso must upgrade the format of {database}, but an older one is still serving "
            "it. Restart the gateway with this version first. The database was not changed."
        )


def _lock_path(database: Path) -> Path:
    """Beside the file itself, by whatever link it is reached."""
    return Path(os.path.realpath(database)).with_suffix(".lock")
