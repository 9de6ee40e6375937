"""Nudging under a card that no one has answered."""

from gateway.model.wire import Time, Wire

DEFAULT_REMINDERS = 3
MOST_REMINDERS = 100


class Cadence(Wire):
    every_ms: int
    most: int  # under each card, and so counted afresh for each tier


class Reminder(Wire):
    """The nudges under one copy."""

    sent: int = 0
    next_at: Time | None  # None: one is on its way, or there will be no more


class Reminders(Wire):
    """Those of the current tier's copies."""

    by_copy: dict[str, Reminder]

    @property
    def next_at(self) -> Time | None:
        return min((each.next_at for each in self.by_copy.values() if each.next_at), default=None)


NO_REMINDERS = Reminders(by_copy={})
