"""Text in the form in which it is stored for searching, and in which it is looked for."""

import re
import unicodedata
from collections.abc import Iterable

# Normalising turns both into a plain space, so neither can come from anybody's text.
_NUL = "\N{EN QUAD}"  # PostgreSQL cannot store a NUL, and SQLite's LIKE stops at one
BETWEEN_FIELDS = "\N{EM QUAD}"

# A pattern, as parsing is too slow for the writer. Only what is in a group is kept.
_MARKDOWN_MARKS = re.compile(
    r"""
      \\([!-/:-@\[-`{-~])      # an escaped sign
    | `([^`\n]++)`             # code, in which marks are plain signs
    | \]\([^()]*+\)            # a link's target
    | [*~]++ | [`\[\]]
    | (?<!\w)_++ | (?<!_)_++(?!\w)  # but not those in snake_case
    """,
    re.VERBOSE,
)


def searchable(fields: Iterable[str]) -> str:
    """No match can run from one field into the next."""
    return BETWEEN_FIELDS.join(map(fold_for_search, fields))


def fold_for_search(text: str) -> str:
    """One spelling for every letter case and Unicode form of a text."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    # Turkish pairs İ with i and I with ı, which casefolding does not.
    folded = folded.replace("i\N{COMBINING DOT ABOVE}", "i").replace("ı", "i")
    return unicodedata.normalize("NFKC", folded).replace("\0", _NUL)


def without_markdown_marks(text: str) -> str:
    """The words as a reader sees them, so that `ship **v2** now` is found by `ship v2 now`."""
    return "".join(filter(None, _MARKDOWN_MARKS.split(text)))
