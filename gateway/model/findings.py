"""What checking one part of a set-up came to."""

from dataclasses import dataclass
from enum import StrEnum


class Level(StrEnum):
    OK = "ok"
    SKIPPED = "skipped"
    WARNING = "warning"
    FAILURE = "failure"


@dataclass(frozen=True, slots=True)
class Finding:
    level: Level
    message: str  # what works, or else the cause and then the fix


def ok(message: str) -> Finding:
    return Finding(Level.OK, message)


def skipped(message: str) -> Finding:
    return Finding(Level.SKIPPED, message)


def warning(message: str) -> Finding:
    return Finding(Level.WARNING, message)


def failure(message: str) -> Finding:
    return Finding(Level.FAILURE, message)
