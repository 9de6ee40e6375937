"""`requires_approval`: a function that runs only once a person has approved that very call."""

import functools
import inspect
from collections.abc import Awaitable, Callable
from contextlib import aclosing, closing
from typing import Any, TypeVar, Unpack, cast, overload

from sayso.call_json import call_json
from sayso.calls.asking import approval
from sayso.calls.claiming import RETURNED, claim, raised, try_to_report
from sayso.drivers import AsyncDriver, BlockingDriver
from sayso.endpoint import Endpoint
from sayso.errors import CallChangedError, NotApprovedError, UsageError
from sayso.fields import Answerer, GuardFields
from sayso.plans import Plan
from sayso.results import Request

Function = TypeVar("Function", bound=Callable[..., Any])


class Guard:
    """The decorator, for one gateway or for whichever the environment names at each call."""

    def __init__(self, endpoint: Endpoint | None = None) -> None:
        self._endpoint = endpoint

    @overload
    def __call__(
        self, title: Function, *, on_question: Answerer | None = None, **fields: Unpack[GuardFields]
    ) -> Function: ...

    @overload
    def __call__(
        self,
        title: str | None = None,
        *,
        on_question: Answerer | None = None,
        **fields: Unpack[GuardFields],
    ) -> Callable[[Function], Function]: ...

    def __call__(
        self,
        title: Any = None,
        *,
        on_question: Answerer | None = None,
        **fields: Unpack[GuardFields],
    ) -> Any:
        """Ask before every call of the decorated function, sync or async, showing its arguments.

        The call raises `NotApprovedError` or `ApprovalCancelledError` unless it is approved.
        It claims the approval before it runs, and then reports whether it returned or raised.
        """
        if fields.keys() & {"call", "operation", "idempotency_key"}:
            raise UsageError(
                "requires_approval shows each call on a card of its own. "
                "Leave out `call`, `operation` and `idempotency_key`."
            )
        if callable(title):
            return self._wrap(title, None, fields, on_question)
        return lambda function: self._wrap(function, title, fields, on_question)

    def _wrap(
        self,
        function: Function,
        title: str | None,
        fields: GuardFields,
        on_question: Answerer | None,
    ) -> Function:
        # Calling one does none of its work, so the card would say that it ran when it has not.
        if inspect.isasyncgenfunction(function) or inspect.isgeneratorfunction(function):
            raise UsageError("requires_approval cannot guard a generator. Guard its caller.")

        def ask(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Plan[Request]:
            arguments = _named_arguments(function, args, kwargs)
            call, when_asked = call_json(_name_of(function), arguments), repr(arguments)
            card = {"allow_reply": False, **fields, "call": call, "will_claim": True}
            opening = approval(title or f"Run {_name_of(function)}?", card)
            decision = yield from opening.send_and_wait(on_question=on_question)
            if not decision.approved:
                raise NotApprovedError(decision)
            claimed = yield from claim(decision, call=call)
            # Checked last: the claim, too, gives other code time to change them.
            if repr(arguments) != when_asked:
                changed = CallChangedError(
                    f"The arguments of {_name_of(function)} changed while it waited for approval, "
                    "so it did not run. Pass values that nothing else modifies."
                )
                yield from try_to_report(claimed, False, str(changed))
                raise changed
            return claimed

        # Each call has a connection of its own, which suits any thread and any event loop.
        @functools.wraps(function)
        def guarded(*args: Any, **kwargs: Any) -> Any:
            with closing(BlockingDriver(self._find_endpoint())) as driver:
                claimed = driver.run(ask(args, kwargs))
                try:
                    returned = function(*args, **kwargs)
                except BaseException as error:
                    driver.run(try_to_report(claimed, False, raised(error)))
                    raise
                # As from an async function under a plain decorator: the work is still to come.
                if inspect.iscoroutine(returned):
                    return finish_later(claimed, returned)
                driver.run(try_to_report(claimed, True, RETURNED))
                return returned

        async def finish_later(claimed: Request, work: Awaitable[Any]) -> Any:
            async with aclosing(AsyncDriver(self._find_endpoint())) as driver:
                return await _await_and_report(driver, claimed, lambda: work)

        @functools.wraps(function)
        async def guarded_async(*args: Any, **kwargs: Any) -> Any:
            async with aclosing(AsyncDriver(self._find_endpoint())) as driver:
                claimed = await driver.run(ask(args, kwargs))
                return await _await_and_report(driver, claimed, lambda: function(*args, **kwargs))

        return cast(Function, guarded_async if inspect.iscoroutinefunction(function) else guarded)

    def _find_endpoint(self) -> Endpoint:
        return self._endpoint or Endpoint.resolve()


requires_approval = Guard()


async def _await_and_report(
    driver: AsyncDriver, claimed: Request, call: Callable[[], Awaitable[Any]]
) -> Any:
    try:
        returned = await call()
    except GeneratorExit:  # nothing can be awaited any more
        raise
    except BaseException as error:
        await driver.run(try_to_report(claimed, False, raised(error)))
        raise
    await driver.run(try_to_report(claimed, True, RETURNED))
    return returned


def _name_of(function: Callable[..., Any]) -> str:
    name: str = getattr(function, "__qualname__", repr(function))
    return name.rpartition("<locals>.")[2]


def _named_arguments(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> dict[str, Any]:
    """Every argument by its name, the defaults included."""
    bound = inspect.signature(function).bind(*args, **kwargs)
    bound.apply_defaults()
    return bound.arguments
