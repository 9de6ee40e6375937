"""Whether this user has switched the hook off, for when they are at the desk."""

import math
import time
from pathlib import Path

from sayso.local import state_folder


def turn_off(seconds: float | None) -> None:
    until = math.inf if seconds is None else time.time() + seconds
    _path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    _path().write_text(f"{until}\n", encoding="ascii")


def turn_on() -> None:
    _path().unlink(missing_ok=True)


def is_off() -> bool:
    try:
        return time.time() < float(_path().read_bytes())
    except (OSError, ValueError):
        return False


def _path() -> Path:
    return state_folder() / "claude-code-off-until"
