"""Volume and time to answer, day by day, for owners."""

from datetime import timedelta

from gateway.model import clock
from gateway.model.actors import Actor
from gateway.model.errors import ForbiddenError
from gateway.model.queue import Day, Sight
from gateway.rules.access import Rule
from gateway.rules.sight import sight_of
from gateway.rules.windows import span_of_days
from gateway.services.core import Core
from gateway.store.tx import Tx


class Statistics:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def by_day(self, actor: Actor, days: int = 14) -> list[Day]:
        """The last days in the configured time zone, ending with today."""
        if sight_of(actor) != Sight():
            message = "Statistics cover every request, so only an owner can see them."
            raise ForbiddenError(message, Rule.OWNER_ONLY)
        zone = self._core.config.timezone
        today = clock.now().astimezone(zone).date()
        dates = [today - timedelta(days=ago) for ago in reversed(range(days))]
        spans = [span_of_days(date, date, zone) for date in dates]

        def read(tx: Tx) -> list[Day]:
            history = tx.history
            return [
                Day(date, opened, history.decided_in(span), history.median_answer_in(span))
                for date, span, opened in zip(dates, spans, history.opened_in(spans), strict=True)
            ]

        return await self._core.store.read(read)
