"""Failures on demand, by Web API method."""

from collections import defaultdict, deque

from adapters.simulators.holds import Hold
from adapters.simulators.slack.wire import ApiError, RateLimitedError


class ServerError(Exception):
    """Answered with an HTML error page, as Slack's edge does."""


Fault = Exception | Hold


class Faults:
    def __init__(self) -> None:
        self.outage = False  # while set, every call gets a server error
        self._before: defaultdict[str, deque[Fault]] = defaultdict(deque)
        self._after: defaultdict[str, deque[Fault]] = defaultdict(deque)
        self._holds: list[Hold] = []

    def fail_next(self, method: str, error: str | None = None, *, times: int = 1) -> None:
        """Refuse with this error code or, with none, with a server error."""
        self._before[method].extend(
            ApiError(error) if error else ServerError() for _ in range(times)
        )

    def flood_limit_next(self, method: str, seconds: int) -> None:
        self._before[method].append(RateLimitedError(seconds))

    def lose_next_response(self, method: str) -> None:
        """The next call to succeed takes effect, but its caller gets a server error."""
        self._after[method].append(ServerError())

    def hold_next(self, method: str, *, done: bool = False) -> Hold:
        """Keep the next call waiting, before it takes effect or, with `done`, after."""
        hold = Hold()
        self._holds.append(hold)
        (self._after if done else self._before)[method].append(hold)
        return hold

    def release_all(self) -> None:
        for hold in self._holds:
            hold.release()

    async def before(self, method: str) -> None:
        if self.outage:
            raise ServerError
        await _strike(self._before[method])

    async def after(self, method: str) -> None:
        await _strike(self._after[method])


async def _strike(planned: deque[Fault]) -> None:
    if not planned:
        return
    fault = planned.popleft()
    if isinstance(fault, Exception):
        raise fault
    await fault.keep()
