"""Slack's own failures."""

from adapters.simulators import faults
from adapters.simulators.slack.protocol import ApiError, RateLimitedError


class ServerError(Exception):
    """Answered with an HTML error page, as Slack's edge does."""


class Faults(faults.Faults):
    def __init__(self) -> None:
        super().__init__(ServerError, RateLimitedError)

    def fail_next(self, method: str, error: Exception | str | None = None, times: int = 1) -> None:
        """The error may be given as its code, such as "invalid_blocks"."""
        super().fail_next(method, ApiError(error) if isinstance(error, str) else error, times)
