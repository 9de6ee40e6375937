"""Failures on demand. Methods go by their names in the API, such as "sendMessage"."""

from collections import defaultdict, deque
from collections.abc import Awaitable, Callable

from adapters.simulators.holds import Hold
from adapters.simulators.telegram.errors import ApiError, bad_gateway, too_many_requests

Call = Callable[[], Awaitable[object]]
Fault = Callable[[Call], Awaitable[object]]


class Faults:
    def __init__(self) -> None:
        self.outage = False  # while set, every call gets a server error
        self._planned: defaultdict[str, deque[Fault]] = defaultdict(deque)

    def fail_next(self, method: str, error: ApiError | None = None, times: int = 1) -> None:
        """The next calls do nothing and get this error, by default a server error."""

        async def fail(call: Call) -> object:
            raise error or bad_gateway()

        self._planned[method].extend([fail] * times)

    def flood_limit_next(self, method: str, seconds: int) -> None:
        self.fail_next(method, too_many_requests(seconds))

    def lose_next_response(self, method: str) -> None:
        """The next call takes effect, but its caller is told of a server error."""

        async def lose(call: Call) -> object:
            await call()
            raise bad_gateway()

        self._planned[method].append(lose)

    def hold_next(self, method: str, *, done: bool = False) -> Hold:
        """The next call waits to be released: before it takes effect or, if `done`, after."""
        hold = Hold()

        async def hold_call(call: Call) -> object:
            await hold.keep()
            return await call()

        async def hold_response(call: Call) -> object:
            result = await call()
            await hold.keep()
            return result

        self._planned[method].append(hold_response if done else hold_call)
        return hold

    async def apply(self, method: str, call: Call) -> object:
        if self.outage:
            raise bad_gateway()
        planned = self._planned[method]
        result = await (planned.popleft()(call) if planned else call())
        if self.outage:  # it began while the call was waiting, as a long poll does
            raise bad_gateway()
        return result
