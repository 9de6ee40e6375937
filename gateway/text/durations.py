"""A length of time in words, exactly: someone is about to allow something for that long."""

from gateway.model.terms import in_milliseconds

_UNITS = (("day", 86_400_000), ("hour", 3_600_000), ("minute", 60_000))


def in_words(milliseconds: int) -> str:
    parts = []
    left = milliseconds
    for unit, length in _UNITS:
        count, left = divmod(left, length)
        if count:
            parts.append(_counted(count, unit))
    if left or not parts:
        parts.append(_counted(left / 1000, "second"))
    return " ".join(parts)


def life_in_words(hours: float) -> str:
    return in_words(in_milliseconds(hours))


def _counted(count: float, unit: str) -> str:
    return f"{count:g} {unit}{'' if count == 1 else 's'}"
