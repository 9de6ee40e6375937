"""The part of each day in which a person is not to be disturbed."""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo


@dataclass(frozen=True)
class QuietHours:
    """By the clock on the person's wall. `start` and `end` differ, and may span midnight."""

    start: time
    end: time  # the first minute outside them
    timezone: ZoneInfo

    def hold_at(self, moment: datetime) -> bool:
        shown = moment.astimezone(self.timezone).time()
        if self.start < self.end:
            return self.start <= shown < self.end
        return shown >= self.start or shown < self.end

    def over_at(self, moment: datetime) -> datetime:
        """The first moment from this one on that is not quiet."""
        # Stepping through real time stays right when the clocks skip or repeat `end`.
        while self.hold_at(moment):
            moment = moment.astimezone(UTC).replace(second=0, microsecond=0) + timedelta(minutes=1)
        return moment
