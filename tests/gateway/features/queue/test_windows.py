from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from gateway.features.queue.logic import span_of
from gateway.features.queue.model import TimeSpan
from gateway.model import clock
from gateway.model.errors import InvalidInputError
from tests.support.queue import ago, closed, context_of, pending, store, titles

BERLIN = ZoneInfo("Europe/Berlin")
at = datetime.fromisoformat


@pytest.mark.parametrize(
    ("window", "now", "start", "end"),
    [
        ("today", "2026-06-10T22:30Z", "2026-06-10T22:00Z", "2026-06-11T22:00Z"),
        ("today", "2026-03-29T12:00Z", "2026-03-28T23:00Z", "2026-03-29T22:00Z"),
        ("yesterday", "2026-03-29T22:30Z", "2026-03-28T23:00Z", "2026-03-29T22:00Z"),
        ("yesterday", "2026-10-26T12:00Z", "2026-10-24T22:00Z", "2026-10-25T23:00Z"),
        ("7d", "2026-04-01T12:00Z", "2026-03-25T23:00Z", "2026-04-01T22:00Z"),
        ("30d", "2026-01-30T12:00Z", "2025-12-31T23:00Z", "2026-01-30T23:00Z"),
    ],
)
def test_named_windows_follow_the_local_calendar_when_clocks_change(window, now, start, end):
    assert span_of(window, at(now), BERLIN) == TimeSpan(at(start), at(end))


def test_a_day_with_no_midnight_starts_when_the_clocks_jump():
    span = span_of("2026-09-06/2026-09-06", clock.now(), ZoneInfo("America/Santiago"))

    assert span == TimeSpan(at("2026-09-06T04:00Z"), at("2026-09-07T03:00Z"))


def test_times_are_local_unless_they_have_an_offset():
    span = span_of("2026-06-01T09:00/2026-06-01T12:00Z", clock.now(), BERLIN)

    assert span == TimeSpan(at("2026-06-01T07:00Z"), at("2026-06-01T12:00Z"))


@pytest.mark.parametrize("window", ["0001-01-01/2026-01-01", "2026-01-01/9999-12-31"])
def test_a_window_at_the_edge_of_the_calendar_is_refused(window):
    with pytest.raises(InvalidInputError, match="window"):
        span_of(window, clock.now(), BERLIN)


async def test_a_window_holds_what_was_decided_in_it_and_all_that_is_pending(database, new_gateway):
    gateway = new_gateway(database=database)
    gateway.config["timezone"] = "Europe/Berlin"
    start, end, tick = at("2025-03-29T23:00Z"), at("2025-03-30T22:00Z"), timedelta(milliseconds=1)
    long_ago = start - timedelta(days=400)
    async with context_of(gateway) as ctx:
        await store(
            ctx,
            pending("old", created_at=long_ago),
            pending("new"),
            closed(pending("before", created_at=long_ago), start - tick),
            closed(pending("first", created_at=long_ago), start),
            closed(pending("last", created_at=start), end - tick),
            closed(pending("after", created_at=start), end),
            closed(pending("lately", created_at=long_ago), ago(days=2)),
        )
        day = "2025-03-30/2025-03-30"

        assert await titles(ctx, window=day) == {"old", "new", "first", "last"}
        assert await titles(ctx, window=day, sort="decided") == {"first", "last"}
        assert await titles(ctx, window="7d") == {"old", "new", "lately"}
