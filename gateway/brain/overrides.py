"""`templates/`: files that replace the built-in wording of the same path."""

from functools import cache
from pathlib import Path

from jinja2 import Environment

import templates
from gateway.files.jinja import check_jinja
from gateway.files.problems import Place, Report
from gateway.files.saved import SavedFile
from gateway.files.spelling import suggest

_FOLDER = "templates/"
_JINJA_SUFFIXES = (".j2", ".html")


def override_name(path: str) -> str | None:
    """The file's path under `templates/`, if that is where it is."""
    if path.startswith(_FOLDER) and not path.endswith("~"):
        return path.removeprefix(_FOLDER)
    return None


def read_override(name: str, file: SavedFile, report: Report) -> str | None:
    if name not in _built_in():
        advice = suggest(name, _built_in())
        report.warn(Place(file.path), f"This overrides no built-in template. {advice}")
    # A template that overrides nothing is still kept, as another may include it.
    if not name.endswith(_JINJA_SUFFIXES):
        return None
    source = file.text(report)
    if source is not None:
        check_jinja(Environment(), source, Place(file.path, 1), report)
    return source


@cache
def _built_in() -> list[str]:
    root = Path(templates.__file__).parent
    paths = (path for path in root.rglob("*") if path.suffix in _JINJA_SUFFIXES)
    return sorted(path.relative_to(root).as_posix() for path in paths)
