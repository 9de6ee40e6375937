"""A setting that is a length of time."""

from datetime import timedelta

import durationpy

from gateway.files.values import Value

_SHORTEST = timedelta(milliseconds=1)
_LONGEST = timedelta(days=365)


def read_duration(value: Value) -> timedelta | None:
    text = value.text().lower().replace(" ", "")
    if not text:
        return None
    try:
        duration: timedelta = durationpy.from_str(text)
    except ValueError:
        value.fail(f"{value.shown} is not a duration. Give it a unit, as in 90s, 10m or 1h30m.")
        return None
    if not _SHORTEST <= duration <= _LONGEST:
        value.fail(f"{value.shown} is out of range. Use a duration above 0 and up to 365d.")
    return duration
