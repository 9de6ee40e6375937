"""A call of a function or a tool, as a card shows it."""

from collections.abc import Mapping
from typing import Any

ONE_LINE_CHARACTERS = 80


def call_text(name: str, arguments: Mapping[str, Any]) -> str:
    # A model chooses the names too, and one such as "a=1, b" must not read as two.
    shown = [
        f"{it if it.isidentifier() else repr(it)}={value!r}" for it, value in arguments.items()
    ]
    one_line = f"{name}({', '.join(shown)})"
    if len(one_line) <= ONE_LINE_CHARACTERS:
        return one_line
    lines = "".join(f"    {argument},\n" for argument in shown)
    return f"{name}(\n{lines})"
