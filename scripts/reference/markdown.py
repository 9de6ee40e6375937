"""Writing Markdown."""

import re
from collections.abc import Iterable, Sequence


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = "|" + "---|" * len(headings)
    return "\n".join([_line(headings), rule, *map(_line, rows)])


def as_code(words: Iterable[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def escaped(text: str) -> str:
    """On one line. Outside code, `<` would open a tag and `*` would start italics."""
    one_line = " ".join(text.split())
    return re.sub(r"(`[^`]*`)|[<*]", lambda found: found[1] or f"\\{found[0]}", one_line)


def _line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(escaped(cell).replace("|", r"\|") for cell in cells) + " |"
