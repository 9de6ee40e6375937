"""The time, to the millisecond, which is as finely as it is stored."""

from datetime import UTC, datetime, timedelta


def now() -> datetime:
    moment = datetime.now(UTC)
    return moment.replace(microsecond=moment.microsecond // 1000 * 1000)


def after(moment: datetime, milliseconds: int | None) -> datetime | None:
    return None if milliseconds is None else moment + timedelta(milliseconds=milliseconds)
