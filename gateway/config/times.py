"""Time zones, and a person's quiet hours."""

import re
from datetime import time
from zoneinfo import ZoneInfo, available_timezones

from gateway.files.spelling import closest
from gateway.files.values import Value
from gateway.model.quiet_hours import QuietHours

UTC_ZONE = ZoneInfo("UTC")

_TIME = r"([01]?[0-9]|2[0-3]|24(?=:00)):([0-5][0-9])"
_SPAN = re.compile(rf"{_TIME}\s*[-\N{{EN DASH}}]\s*{_TIME}")


def read_timezone(value: Value, default: ZoneInfo = UTC_ZONE) -> ZoneInfo:
    text = value.text()
    if not text:
        return default
    try:
        return ZoneInfo(text)
    except (KeyError, ValueError, OSError):
        zones = sorted(available_timezones())
    # `_` and `-` cannot be ignored here as they are in keys: Etc/GMT-1 is not Etc/GMT1.
    by_lower_case = {zone.lower(): zone for zone in zones}
    if name := by_lower_case.get(text.lower().replace(" ", "_")):
        return ZoneInfo(name)
    similar = closest(text, zones)
    fix = f"Did you mean `{similar}`?" if similar else "Use a name such as Europe/Berlin."
    value.fail(f"{value.shown} is not a time zone. {fix}")
    return default


def read_quiet_hours(value: Value, timezone: ZoneInfo) -> QuietHours | None:
    text = value.text()
    if not text:
        return None
    span = _SPAN.fullmatch(text)
    if span is None:
        value.fail(
            f'{value.shown} is not a span of the day. Use 24-hour times, as in "22:00-07:00".'
        )
        return None
    start, end = time(int(span[1]) % 24, int(span[2])), time(int(span[3]) % 24, int(span[4]))
    if start == end:
        value.fail(f"{value.shown} ends when it starts. Give two different times, or remove it.")
        return None
    return QuietHours(start, end, timezone)
