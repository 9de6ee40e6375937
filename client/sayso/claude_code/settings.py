"""Claude Code's settings files: reading one, and changing nothing in it but our own hook."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from sayso.claude_code.tool_use import EVENT
from sayso.errors import UsageError

_OUR_COMMAND = re.compile(r"""(^|[/\s'"])sayso['"]? claude-code hook(\s|$)""")


def path_of(scope: str) -> Path:
    if scope == "user":
        folder = os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude"
        return Path(folder).absolute() / "settings.json"
    return Path.cwd() / ".claude" / ("settings.local.json" if scope == "local" else "settings.json")


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._text = path.read_text(encoding="utf-8-sig")
        except FileNotFoundError:
            self._text = ""
        except (OSError, UnicodeDecodeError) as error:
            raise self._refusal(f"cannot be read ({error})") from None
        self._settings = self._parse()

    @property
    def has_hook(self) -> bool:
        return any(map(_holds_ours, self._groups()))

    @property
    def disables_hooks(self) -> bool:
        return self._settings.get("disableAllHooks") is True

    def put_hook(self, group: dict[str, Any]) -> None:
        """Add this matcher group, in the place of any earlier one of ours."""
        groups = self._groups()
        place = next((n for n, old in enumerate(groups) if _holds_ours(old)), len(groups))
        kept = _without_ours(groups)
        kept.insert(place, group)
        self._settings.setdefault("hooks", {})[EVENT] = kept

    def remove_hook(self) -> None:
        if not self.has_hook:
            return
        hooks = self._settings["hooks"]
        hooks[EVENT] = _without_ours(hooks[EVENT])
        if not hooks[EVENT]:
            del hooks[EVENT]
        if not hooks:
            del self._settings["hooks"]

    def save(self) -> bool:
        """Write the file if it has changed, and say whether it had."""
        if self._settings == self._parse():
            return False
        indent = re.search(r"^[ \t]+", self._text, re.MULTILINE)
        text = json.dumps(self._settings, indent=indent[0] if indent else 2, ensure_ascii=False)
        try:
            _replace(self.path.resolve(), f"{text}\n".encode(errors="backslashreplace"))
        except OSError as error:
            raise self._refusal(f"cannot be written ({error.strerror})") from None
        return True

    def _groups(self) -> list[Any]:
        return list(self._settings.get("hooks", {}).get(EVENT, ()))

    def _parse(self) -> dict[str, Any]:
        try:
            settings = json.loads(self._text.rstrip() or "{}", object_pairs_hook=_without_repeats)
        except (ValueError, RecursionError) as error:
            raise self._refusal(f"is not valid JSON ({error})") from None
        if not isinstance(settings, dict):
            raise self._refusal("does not hold a JSON object")
        hooks = settings.get("hooks", {})
        if not isinstance(hooks, dict) or not isinstance(hooks.get(EVENT, []), list):
            raise self._refusal(f"must have an object in `hooks`, and a list in `hooks.{EVENT}`")
        return settings

    def _refusal(self, fault: str) -> UsageError:
        return UsageError(f"{self.path} {fault}. Nothing was changed. Mend that, and try again.")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Writing the file back would lose one of the two values."""
    members: dict[str, Any] = {}
    for name, value in pairs:
        if name in members:
            raise ValueError(f"{name!r} appears twice")
        members[name] = value
    return members


def _is_ours(handler: Any) -> bool:
    return isinstance(handler, dict) and bool(_OUR_COMMAND.search(str(handler.get("command"))))


def _holds_ours(group: Any) -> bool:
    handlers = group.get("hooks") if isinstance(group, dict) else None
    return isinstance(handlers, list) and any(map(_is_ours, handlers))


def _without_ours(groups: list[Any]) -> list[Any]:
    kept = []
    for group in groups:
        if not _holds_ours(group):
            kept.append(group)
        elif others := [handler for handler in group["hooks"] if not _is_ours(handler)]:
            kept.append({**group, "hooks": others})
    return kept


def _replace(path: Path, content: bytes) -> None:
    """A running Claude Code watches the file, and must never read half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, suffix=".draft")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
