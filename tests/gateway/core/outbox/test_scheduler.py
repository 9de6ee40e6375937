"""Chores go on through outages."""

from gateway.core.outbox.scheduler import Scheduler
from gateway.model.errors import UnavailableError
from tests.support.waiting import until


async def test_a_chore_reports_each_outage_once_however_long_it_lasts(caplog):
    outages = ["first", "first", "first", None, "second", "second"]

    async def chore():
        if outages and (outage := outages.pop(0)):
            raise UnavailableError(outage)

    scheduler = Scheduler(on_clock_set_back=None)
    scheduler.every(0.01, chore)
    scheduler.start()
    await until(lambda: not outages)
    await scheduler.stop()

    told = [message for message in caplog.messages if "must wait" in message]
    assert told == ["A chore must wait: first", "A chore must wait: second"]
