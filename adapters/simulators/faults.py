"""Failures on demand, the same in every simulator. Methods go by their names in the API."""

from collections import defaultdict, deque
from collections.abc import Callable

from adapters.simulators.holds import Hold

Fault = Exception | Hold


class Faults:
    def __init__(
        self, server_error: Callable[[], Exception], flood_limit: Callable[[int], Exception]
    ) -> None:
        self.outage = False  # while set, every call gets a server error
        self._server_error = server_error
        self._flood_limit = flood_limit
        self._before: defaultdict[str, deque[Fault]] = defaultdict(deque)
        self._after: defaultdict[str, deque[Fault]] = defaultdict(deque)
        self._holds: list[Hold] = []

    @property
    def spent(self) -> bool:
        """Whether every planned fault has happened."""
        return not any((*self._before.values(), *self._after.values()))

    def fail_next(self, method: str, error: Exception | None = None, times: int = 1) -> None:
        """The next calls do nothing and get this error, by default a server error."""
        self._before[method].extend(error or self._server_error() for _ in range(times))

    def flood_limit_next(self, method: str, seconds: int) -> None:
        self.fail_next(method, self._flood_limit(seconds))

    def lose_next_response(self, method: str) -> None:
        """The next call to succeed takes effect, but its caller gets a server error."""
        self._after[method].append(self._server_error())

    def hold_next(self, method: str, *, done: bool = False) -> Hold:
        """The next call waits to be released: before it takes effect or, if `done`, after."""
        hold = Hold()
        self._holds.append(hold)
        (self._after if done else self._before)[method].append(hold)
        return hold

    def release_all(self) -> None:
        for hold in self._holds:
            hold.release()

    async def before(self, method: str) -> None:
        await self._strike(self._before[method])

    async def after(self, method: str) -> None:
        """An outage may begin while a call is waiting, as a long poll does."""
        await self._strike(self._after[method])

    async def _strike(self, planned: deque[Fault]) -> None:
        if self.outage:
            raise self._server_error()
        if not planned:
            return
        fault = planned.popleft()
        if isinstance(fault, Exception):
            raise fault
        await fault.keep()
