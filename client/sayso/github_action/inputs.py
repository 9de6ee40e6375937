"""Reading the action's inputs. GitHub gives each as text, and checks none, not even `required`."""

import os
import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from typing import TypeVar

from sayso.errors import UsageError

T = TypeVar("T")


def exact(name: str) -> str | None:
    value = os.environ.get(f"INPUT_{name.upper().replace('-', '_')}", "")
    return value if value.strip() else None


def optional(name: str, read: Callable[[str], T]) -> T | None:
    value = exact(name)
    return None if value is None else _read(name, value, read)


def required(name: str, read: Callable[[str], T], advice: str = "") -> T:
    value = exact(name)
    if value is None:
        raise UsageError(f"The input `{name}` is empty. {advice}")
    return _read(name, value, read)


def lines(name: str, read: Callable[[str], T]) -> list[T]:
    return [_read(name, line, read) for line in (exact(name) or "").splitlines() if line.strip()]


def names(name: str) -> list[str]:
    return [part.strip() for part in re.split(r"[,\n]", exact(name) or "") if part.strip()]


def _read(name: str, value: str, read: Callable[[str], T]) -> T:
    try:
        return read(value.strip())
    except (ArgumentTypeError, ValueError) as error:
        raise UsageError(f"The input `{name}` is wrong: {error}.") from None


def boolean(value: str) -> bool:
    if value.lower() not in ("true", "false"):
        raise ValueError("must be true or false")
    return value.lower() == "true"


def count(value: str) -> int:
    if not value.isdecimal():
        raise ValueError("must be a whole number")
    return int(value)


def commit(value: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", value.lower()):
        raise ValueError("must be a commit's full hash, since a branch or a tag can move")
    return value.lower()
