"""Saying what to install when a framework is missing."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Put a framework's imports inside this."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"This needs Sayso's `{extra}` extra ({error}). "
            f"From a checkout of Sayso, run: pip install './client[{extra}]'",
            name=error.name,
        ) from error
