"""An exception for the log: where it happened, but not the data that it choked on.

That data may be a secret that a person has just typed, which no pattern would find.
"""

import traceback
from collections.abc import Iterator

_INNERMOST_FRAMES = 15
# Their messages quote the value that was refused.
_QUOTING = (ValueError, LookupError)


def traceback_of(error: BaseException) -> str:
    return "\nCaused by ".join(map(_described, _with_causes(error, set())))


def _with_causes(error: BaseException, seen: set[int]) -> Iterator[BaseException]:
    if id(error) in seen:
        return
    seen.add(id(error))
    yield error
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    cause = error.__cause__ if error.__suppress_context__ else error.__context__
    for inner in (*members, cause):
        if inner is not None:
            yield from _with_causes(inner, seen)


def _described(error: BaseException) -> str:
    # After its first line, a database's message quotes the row.
    message = "" if isinstance(error, _QUOTING) else str(error).partition("\n")[0]
    heading = f"{type(error).__name__}: {message}" if message else type(error).__name__
    frames = traceback.format_tb(error.__traceback__, limit=-_INNERMOST_FRAMES)
    return f"{heading}\nTraceback:\n{''.join(frames).rstrip()}" if frames else heading
