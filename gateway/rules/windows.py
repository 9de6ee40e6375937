"""Windows of time, counted in calendar days of the configured time zone."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo

from gateway.model.errors import InvalidInputError
from gateway.model.queue import TimeSpan

# How many days before today each one's first and last day are.
_NAMED = {"today": (0, 0), "yesterday": (1, 1), "7d": (6, 0), "30d": (29, 0)}
_DAY = timedelta(days=1)


def span_of(window: str, now: datetime, zone: tzinfo) -> TimeSpan | None:
    """None for `all`."""
    name = window.lower()
    if name == "all":
        return None
    if name in _NAMED:
        today = now.astimezone(zone).date()
        first, last = _NAMED[name]
        return span_of_days(today - first * _DAY, today - last * _DAY, zone)
    try:
        start, end = window.split("/")
        span = TimeSpan(_read(start, zone).start, _read(end, zone).end)
    except (ValueError, OverflowError):
        raise InvalidInputError(
            f"window must be one of: all, {', '.join(_NAMED)}; or <from>/<to>, each an ISO 8601 "
            "date or time, as in 2026-03-01/2026-03-31.",
            param="window",
        ) from None
    if span.end <= span.start:
        raise InvalidInputError("window must end after it starts: <from>/<to>.", param="window")
    return span


def span_of_days(first: date, last: date, zone: tzinfo) -> TimeSpan:
    """From midnight to midnight, so a day on which the clocks change has 23 or 25 hours."""
    return TimeSpan(_midnight(first, zone), _midnight(last + _DAY, zone))


def _midnight(day: date, zone: tzinfo) -> datetime:
    return datetime.combine(day, time.min, zone).astimezone(UTC)


def _read(text: str, zone: tzinfo) -> TimeSpan:
    """A date is its whole day, and a time is an instant."""
    try:
        day = date.fromisoformat(text)
    except ValueError:
        moment = datetime.fromisoformat(text)
        moment = moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
        return TimeSpan(moment, moment)
    return span_of_days(day, day, zone)
