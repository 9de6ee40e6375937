"""`widgets/<name>.html`: pages that an action can open as `ui://brain/<name>`."""

import re

from gateway.files.problems import Place, Report
from gateway.files.saved import SavedFile

_PATH = re.compile(r"widgets/([^/]+)\.html")
_NAME = re.compile(r"[A-Za-z0-9_-]{1,100}")


def widget_name(path: str) -> str | None:
    match = _PATH.fullmatch(path)
    return match[1] if match else None


def read_widget(name: str, file: SavedFile, report: Report) -> str | None:
    if not _NAME.fullmatch(name):
        advice = "Name it with letters, digits, - and _ only."
        report.warn(Place(file.path), f"No action can open this widget. {advice}")
        return None
    return file.text(report)
