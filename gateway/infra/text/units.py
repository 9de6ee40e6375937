"""Counts, sizes, lengths of time and points in time, as people read them."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import humanize

from gateway.model.capabilities import in_milliseconds


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def size_in_words(size: int) -> str:
    return humanize.naturalsize(size, binary=True) if size >= 1024 else counted(size, "byte")


def findings(counts: dict[str, int]) -> str:
    """The last line of a report, from how many there are of each sort."""
    found = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    return f"Found {found or 'no problems'}."


def duration_in_words(length: timedelta) -> str:
    """Exactly, since someone may be about to allow something for that long."""
    return humanize.precisedelta(length, suppress=("months", "years"), format="%g")


def life_in_words(hours: float) -> str:
    return duration_in_words(timedelta(milliseconds=in_milliseconds(hours)))


def roughly(length: timedelta) -> str:
    return humanize.naturaldelta(length, months=False)


def moment(at: datetime, timezone: ZoneInfo) -> str:
    local = at.astimezone(timezone)
    return f"{local.day} {local:%b %Y, %H:%M %Z}"
