"""Where the config is, and where things go when there is none."""

import os
from contextlib import suppress
from pathlib import Path

from gateway.files.problems import Problem, ProblemsError


def find_config(explicit: Path | None) -> Path | None:
    """The file from `--config`, else from SAYSO_CONFIG, else ./config.yaml if there is one."""
    if explicit is not None:
        return _named(explicit, "--config")
    if from_environment := os.environ.get("SAYSO_CONFIG"):
        return _named(Path(from_environment), "SAYSO_CONFIG")
    here = Path("config.yaml").absolute()
    return here if os.path.lexists(here) else None


def user_data_dir() -> Path:
    return _user_folder("XDG_DATA_HOME", ".local/share")


def user_brain_dir() -> Path:
    return _user_folder("XDG_CONFIG_HOME", ".config") / "brain"


def _named(path: Path, source: str) -> Path:
    with suppress(RuntimeError):  # an unknown `~name` stays as it is, as in a shell
        path = path.expanduser()
    path = path.absolute()
    try:
        path.lstat()
    except PermissionError:
        pass  # It may well be there. Reading it says what is wrong.
    except OSError:
        message = f"There is no such file. Correct {source}, or create the file."
        raise ProblemsError([Problem(path, None, None, message)]) from None
    return path


def _user_folder(variable: str, fallback: str) -> Path:
    # The XDG rules say to ignore a relative path.
    base = Path(os.environ.get(variable, ""))
    return (base if base.is_absolute() else Path.home() / fallback) / "sayso"
