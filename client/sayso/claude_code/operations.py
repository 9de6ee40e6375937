"""A tool use as the text that a person approves.

An approval is remembered by this text, so two uses that act differently must never share one.
Hence each argument is either drawn in the body or listed above it, and a blank line parts the two.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from sayso.claude_code.tool_use import ToolUse
from sayso.errors import UsageError

LONGEST_OPERATION = 100_000


def operation_of(use: ToolUse) -> str:
    arguments = dict(use.input)
    if use.tool == "Bash":
        arguments.pop("description", None)  # Claude's words about the command, which do nothing.
    drawn, draw = _BODIES.get(use.tool, ((), None))
    body = []
    if draw and all(isinstance(arguments.get(name), str) for name in drawn):
        body = ["", draw(*(_bounded(arguments.pop(name)) for name in drawn))]
    listed = [f"{_word(name)}: {_json(value)}" for name, value in sorted(arguments.items())]
    return _bounded("\n".join([f"{_word(use.tool)} in {_word(use.folder)}", *listed, *body]))


def _diff(old: str, new: str) -> str:
    return "\n".join(_diff_lines(old.split("\n"), new.split("\n")))


def _diff_lines(old: list[str], new: list[str]) -> Iterator[str]:
    """Every line of both texts, as context that was left out could hide a difference."""
    from difflib import SequenceMatcher  # Only an edit pays for importing it.

    for change, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new).get_opcodes():
        if change == "equal":
            yield from (f" {line}" for line in old[old_from:old_to])
        else:
            yield from (f"-{line}" for line in old[old_from:old_to])
            yield from (f"+{line}" for line in new[new_from:new_to])


def _added(content: str) -> str:
    return "\n".join(f"+{line}" for line in content.split("\n"))


_BODIES: Mapping[str, tuple[tuple[str, ...], Callable[..., str]]] = {
    "Bash": (("command",), str),
    "Edit": (("old_string", "new_string"), _diff),
    "Write": (("content",), _added),
}


def _word(text: str) -> str:
    """As it is, unless it could pass for more than one name or line."""
    is_plain = text.isprintable() and not any(character in text for character in ' :"')
    return text if text and is_plain else _json(text)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def _bounded(text: str) -> str:
    if len(text) > LONGEST_OPERATION:
        raise UsageError(
            f"This call is too long to show to a person: {len(text):,} characters, where "
            f"{LONGEST_OPERATION:,} fit. Do the work in smaller steps."
        )
    return text
