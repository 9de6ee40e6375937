"""The only code that does I/O: one driver that blocks and one that awaits."""

import time
from collections.abc import Awaitable, Coroutine
from contextlib import aclosing, closing

import httpx

from sayso.endpoint import Endpoint
from sayso.errors import UsageError
from sayso.exchange import Exchange
from sayso.plans import Call, Callback, Plan, T
from sayso.proxies import socks_failures_as_httpx
from sayso.results import Json


class BlockingDriver:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._http = endpoint.connect(httpx.Client)

    def run(self, plan: Plan[T]) -> T:
        try:
            call = next(plan)
            while True:
                try:
                    reply = self._perform(call) if isinstance(call, Call) else _call_back(call)
                except BaseException as error:
                    call = plan.throw(error)
                else:
                    call = plan.send(reply)
        except StopIteration as finished:
            result: T = finished.value
            return result

    def _perform(self, call: Call) -> Json:
        exchange = Exchange(self._endpoint, call)
        pause = call.delay
        while True:
            if pause:
                time.sleep(pause)
            try:
                with socks_failures_as_httpx():
                    return exchange.read(self._http.send(exchange.request(self._http)))
            except httpx.HTTPError as failure:
                pause = exchange.pause_after(failure)

    def close(self) -> None:
        self._http.close()


class AsyncDriver:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._http = endpoint.connect(httpx.AsyncClient)

    async def run(self, plan: Plan[T]) -> T:
        try:
            call = next(plan)
            while True:
                try:
                    reply = await (
                        self._perform(call) if isinstance(call, Call) else _await_back(call)
                    )
                except BaseException as error:
                    call = plan.throw(error)
                else:
                    call = plan.send(reply)
        except StopIteration as finished:
            result: T = finished.value
            return result

    async def _perform(self, call: Call) -> Json:
        import asyncio  # Slow to import, and the command line never needs it.

        exchange = Exchange(self._endpoint, call)
        pause = call.delay
        while True:
            if pause:
                await asyncio.sleep(pause)
            try:
                with socks_failures_as_httpx():
                    return exchange.read(await self._http.send(exchange.request(self._http)))
            except httpx.HTTPError as failure:
                pause = exchange.pause_after(failure)

    async def aclose(self) -> None:
        await self._http.aclose()


def _call_back(callback: Callback) -> object:
    returned = callback.function()
    if isinstance(returned, Coroutine):
        returned.close()
        raise UsageError("A blocking call cannot await an async function. Use AsyncClient.")
    return returned


async def _await_back(callback: Callback) -> object:
    returned = callback.function()
    return await returned if isinstance(returned, Awaitable) else returned


def perform(endpoint: Endpoint, plan: Plan[T]) -> T:
    """Run one plan on a connection of its own, which suits any thread."""
    with closing(BlockingDriver(endpoint)) as driver:
        return driver.run(plan)


async def aperform(endpoint: Endpoint, plan: Plan[T]) -> T:
    """The same, on any event loop."""
    async with aclosing(AsyncDriver(endpoint)) as driver:
        return await driver.run(plan)
