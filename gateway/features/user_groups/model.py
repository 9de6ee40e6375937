"""What is known of a followed group, and how long that may be trusted."""

from datetime import datetime, timedelta

from gateway.model.json_model import JsonModel, Time

TRUSTED_FOR = timedelta(minutes=10)


class Reading(JsonModel):
    """The members as they were last read."""

    users: frozenset[str] = frozenset()  # their ids on the platform
    read_at: Time | None = None
    problem: str | None = None  # why an attempt since then has failed

    def has_lapsed(self, now: datetime) -> bool:
        """Age alone is not enough: a gateway that was stopped must get to ask first."""
        if self.read_at is None:
            return True
        return self.problem is not None and now - self.read_at >= TRUSTED_FOR

    def users_at(self, now: datetime) -> frozenset[str]:
        return frozenset() if self.has_lapsed(now) else self.users
