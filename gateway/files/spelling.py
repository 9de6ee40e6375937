"""Telling another spelling of a name from a typo, and suggesting what was meant."""

import difflib
import re
from collections.abc import Collection, Iterable

_MOST_LISTED = 16
# Very long, or fairly long with digits in it.
_LIKE_A_TOKEN = re.compile(r".{32,}|(?=.*[0-9])\S{16,}", re.DOTALL)


def respell(word: str, known: Iterable[str]) -> str | None:
    """The known name that this is, in any letter case, camelCase or snake_case."""
    folded = _fold(word)
    return next((name for name in known if _fold(name) == folded), None)


def closest(word: str, known: Iterable[str], likeness: float = 0.65) -> str | None:
    by_fold = {_fold(name): name for name in known}
    matches = difflib.get_close_matches(_fold(word), by_fold, n=1, cutoff=likeness)
    return by_fold[matches[0]] if matches else None


def suggest(word: str, known: Collection[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    if match := closest(word, known):
        return f"Did you mean `{match}`?"
    if not known:
        return "None is defined."
    names = [f"`{name}`" for name in known]
    more = ", ..." if len(names) > _MOST_LISTED else "."
    return f"Use one of {', '.join(names[:_MOST_LISTED])}{more}"


def abridge(text: str) -> str:
    """Shorten what could be a token pasted in the wrong place."""
    return f"{text[:6]}..." if _LIKE_A_TOKEN.fullmatch(text) else text


def _fold(word: str) -> str:
    return re.sub(r"[_-]", "", word).casefold()
