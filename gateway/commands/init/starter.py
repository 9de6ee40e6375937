"""The files that a new set-up starts with: the checkout's own, which a wheel carries."""

from pathlib import Path

import gateway

CONFIG = "config.yaml"
DOTENV = ".env"
BRAIN = "brain"
DATA = ".sayso"
GITIGNORE = ".gitignore"

DOTENV_HEADING = (
    "# Tokens and ids that config.yaml reads as ${NAME}, one NAME=value a line.\n"
    "# Keep this file private, and out of version control.\n"
)
SECRET_ENTRIES = (DOTENV, DATA)
IGNORED = f"{DOTENV}\n{DATA}/\n{BRAIN}/decisions.log\n"


def config_file() -> Path:
    return _source() / CONFIG


def brain_files() -> dict[str, bytes]:
    """By path under the set-up's folder. What lies loose in a brain is a running one's output."""
    source = _source()
    paths = sorted(source.glob(f"{BRAIN}/*/**/*"))
    return {str(path.relative_to(source)): path.read_bytes() for path in paths if path.is_file()}


def _source() -> Path:
    root = Path(gateway.__file__).parents[1]
    installed = root / "sayso_starter"  # see pyproject.toml
    # An editable install has that folder elsewhere, and reads the checkout as it is today.
    return installed if installed.is_dir() else root
