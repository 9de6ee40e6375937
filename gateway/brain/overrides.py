"""`templates/`: macros that replace those of the built-in file of the same path."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from jinja2 import Environment, nodes

from gateway.files.jinja import check_jinja
from gateway.files.problems import Place, Report
from gateway.files.saved import SavedFile
from gateway.files.spelling import suggest

_FOLDER = "templates/"
_OVERRIDABLE = ("cards", "notices")
_JINJA = Environment()


def override_name(path: str) -> str | None:
    """The file's path under `templates/`, if that is where it is."""
    if path.startswith(_FOLDER) and not path.endswith("~"):
        return path.removeprefix(_FOLDER)
    return None


def read_override(name: str, file: SavedFile, report: Report) -> str | None:
    built_in = _built_in()
    if name not in built_in:
        advice = suggest(name, built_in)
        report.warn(Place(file.path), f"This overrides no built-in template. {advice}")
        return None
    source = file.text(report)
    if source is None:
        return None
    check_jinja(_JINJA, source, Place(file.path, 1), report)
    if not report.failed:
        _check_macros(_macros(source), built_in[name], file, report)
    return source


def _check_macros(
    theirs: Mapping[str, nodes.Macro],
    ours: Mapping[str, nodes.Macro],
    file: SavedFile,
    report: Report,
) -> None:
    if not theirs:
        advice = "Copy one from the built-in file, and change its words."
        report.warn(Place(file.path), f"This defines no macro, so it changes nothing. {advice}")
    for name, macro in theirs.items():
        # Jinja2 keeps a name that starts with _ private, as for a helper.
        if name not in ours and not name.startswith("_"):
            place = Place(file.path, macro.lineno, name)
            report.warn(place, f"This overrides no built-in macro. {suggest(name, ours)}")


def _macros(source: str) -> dict[str, nodes.Macro]:
    return {macro.name: macro for macro in _JINJA.parse(source).find_all(nodes.Macro)}


@cache
def _built_in() -> Mapping[str, Mapping[str, nodes.Macro]]:
    return {
        f"{folder}/{file.name}": _macros(file.read_text(encoding="utf-8"))
        for folder in _OVERRIDABLE
        for file in files("templates").joinpath(folder).iterdir()
        if file.name.endswith(".j2")
    }
