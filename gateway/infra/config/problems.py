"""Mistakes in people's files: where each one is, and what may have been meant."""

import difflib
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

_MOST_LISTED = 24
# Very long, or fairly long with digits in it.
_LIKE_A_TOKEN = re.compile(r".{32,}|(?=.*[0-9])\S{16,}", re.DOTALL)


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


@dataclass(frozen=True)
class Place:
    file: Path
    line: int | None = None
    key: str | None = None  # such as `bots[0].hitlChat`


@dataclass(frozen=True)
class Problem:
    file: Path
    line: int | None
    key: str | None
    message: str  # the cause, then the fix
    severity: Severity = Severity.ERROR
    dangling: str | None = None  # a name that stands for nobody, such as `person:ada`

    @property
    def is_error(self) -> bool:
        return self.severity is Severity.ERROR

    def __str__(self) -> str:
        where = f"{self.file}:{self.line}" if self.line else str(self.file)
        parts = (where, self.severity, self.key, self.message)
        return ": ".join(part for part in parts if part)


class ProblemsError(Exception):
    """Files have mistakes. `problems` holds them all, with any warnings."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__("\n".join(str(problem) for problem in self.problems))


class Report:
    """Collects problems while reading goes on, so that one run shows them all."""

    def __init__(self) -> None:
        self._problems: list[Problem] = []
        self._failed_keys: set[Place] = set()

    @property
    def problems(self) -> tuple[Problem, ...]:
        """File by file as they were read, and by line within each."""
        files = dict.fromkeys(problem.file for problem in self._problems)
        rank = {file: position for position, file in enumerate(files)}
        return tuple(sorted(self._problems, key=lambda each: (rank[each.file], each.line or 0)))

    @property
    def failed(self) -> bool:
        return any(problem.is_error for problem in self._problems)

    def error(self, place: Place, message: str, dangling: str | None = None) -> None:
        # A key's later errors only follow from its first.
        if place in self._failed_keys:
            return
        if place.key:
            self._failed_keys.add(place)
        self._problems.append(
            Problem(place.file, place.line, place.key, message, dangling=dangling)
        )

    def warn(self, place: Place, message: str) -> None:
        self._problems.append(Problem(place.file, place.line, place.key, message, Severity.WARNING))

    def extend(self, problems: Iterable[Problem]) -> None:
        self._problems.extend(problems)

    def raise_if_failed(self) -> None:
        if self.failed:
            raise ProblemsError(self.problems)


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
