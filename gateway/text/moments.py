"""A point in time, as people read it."""

from datetime import datetime
from zoneinfo import ZoneInfo


def moment(at: datetime, timezone: ZoneInfo) -> str:
    local = at.astimezone(timezone)
    return f"{local.day} {local:%b %Y, %H:%M %Z}"
