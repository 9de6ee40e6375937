"""Mistakes in people's files: where each one is, and how to mend it."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path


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

    def error(self, place: Place, message: str) -> None:
        # A key's later errors only follow from its first.
        if place in self._failed_keys:
            return
        if place.key:
            self._failed_keys.add(place)
        self._problems.append(Problem(place.file, place.line, place.key, message))

    def warn(self, place: Place, message: str) -> None:
        self._problems.append(Problem(place.file, place.line, place.key, message, Severity.WARNING))

    def extend(self, problems: Iterable[Problem]) -> None:
        self._problems.extend(problems)

    def raise_if_failed(self) -> None:
        if self.failed:
            raise ProblemsError(self.problems)
