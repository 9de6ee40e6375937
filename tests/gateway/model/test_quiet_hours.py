from datetime import datetime, time
from zoneinfo import ZoneInfo

import pytest

from gateway.model.settings import QuietHours


# Berlin's clocks skip 02:00-03:00 on 29 March 2026, and repeat that hour on 25 October.
@pytest.mark.parametrize(
    ("hours", "now", "over_at"),
    [
        ("22:00-07:00", "2026-01-10T21:59:59+01:00", "2026-01-10T21:59:59+01:00"),
        ("22:00-07:00", "2026-01-10T22:00:00+01:00", "2026-01-11T07:00:00+01:00"),
        ("22:00-07:00", "2026-01-11T06:59:30+01:00", "2026-01-11T07:00:00+01:00"),
        ("22:00-07:00", "2026-01-11T07:00:00+01:00", "2026-01-11T07:00:00+01:00"),
        ("12:00-13:00", "2026-01-10T11:30:00+00:00", "2026-01-10T13:00:00+01:00"),
        ("12:00-13:00", "2026-01-10T23:00:00+01:00", "2026-01-10T23:00:00+01:00"),
        ("22:00-07:00", "2026-03-28T23:00:00+01:00", "2026-03-29T07:00:00+02:00"),
        ("22:00-07:00", "2026-10-24T23:00:00+02:00", "2026-10-25T07:00:00+01:00"),
        ("22:00-02:30", "2026-03-28T23:00:00+01:00", "2026-03-29T03:00:00+02:00"),
        ("22:00-02:30", "2026-10-25T02:10:00+02:00", "2026-10-25T02:30:00+02:00"),
        ("22:00-02:30", "2026-10-25T02:10:00+01:00", "2026-10-25T02:30:00+01:00"),
    ],
)
def test_quiet_hours_end_by_the_clock_on_the_wall(hours, now, over_at):
    quiet = QuietHours(*map(time.fromisoformat, hours.split("-")), ZoneInfo("Europe/Berlin"))

    assert quiet.over_at(datetime.fromisoformat(now)) == datetime.fromisoformat(over_at)
