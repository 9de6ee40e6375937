"""Globs in SQL, matching exactly what `fnmatchcase` does."""

import fnmatch
import re
from collections.abc import Iterable

from sqlalchemy import Column, ColumnElement, Connection, false, or_

from gateway.store.statements import is_postgres

_PIECE = re.compile(r"\[!?+\]?+[^\]]*\]|.", re.DOTALL)  # a whole [set], or one character
_WRAPPED = re.compile(r"\(\?s:(.*)\)\\[Zz]", re.DOTALL)
_BRACKET_OR_ESCAPE = re.compile(r"\\.|\[", re.DOTALL)


def glob_matches(db: Connection, column: Column[str], globs: Iterable[str]) -> ColumnElement[bool]:
    # On SQLite, SQLAlchemy runs regular expressions with Python's own `re`.
    translate = _for_postgres if is_postgres(db) else fnmatch.translate
    matches = (column.regexp_match(f"^{translate(glob)}") for glob in globs)
    return or_(false(), *matches)


def _for_postgres(glob: str) -> str:
    """Piece by piece, because `fnmatch` joins the pieces with syntax that only Python has."""
    return "".join(map(_piece_for_postgres, _PIECE.findall(glob))) + "$"


def _piece_for_postgres(piece: str) -> str:
    pattern = _WRAPPED.sub(r"\1", fnmatch.translate(piece))
    if not pattern.startswith("["):
        return pattern
    # Within a set, PostgreSQL would read `[:`, `[.` and `[=` as the start of a class.
    return "[" + _BRACKET_OR_ESCAPE.sub(lambda found: "\\" + found[0][-1], pattern[1:])
