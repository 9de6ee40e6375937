"""Keeping a gate's server connected, knowing which tools it has, and calling them."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from typing import Any

import anyio

from gateway.core.context import AppContext
from gateway.core.heavy_work import is_large
from gateway.frontends.gates.model import (
    Connection,
    Definition,
    Json,
    NoAnswerError,
    NotCalledError,
    PinState,
    ServerError,
)
from gateway.frontends.gates.pins import definition_of, pins_topic, states_of
from gateway.frontends.gates.scrubbing import Scrubber
from gateway.infra.text.escaping import one_line, shorten
from gateway.model.errors import UnavailableError
from gateway.model.gates import Gate
from gateway.model.payload import Call

log = logging.getLogger(__name__)

_LISTING_SECONDS = 10
_SECONDS_BETWEEN_LOOKS = 30
_SHORTEST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 30
# A shorter secret of the gateway's, such as a database's password, could be an ordinary word.
_SHORTEST_OTHER_SECRET = 16
_SHOWN_CHARACTERS = 1000


class Upstream:
    """One server. Each look at it lists its tools, which also shows that it is alive."""

    def __init__(self, ctx: AppContext, gate: Gate) -> None:
        self._ctx = ctx
        self.gate = gate  # all but its server may be replaced
        self.tools: dict[str, Definition] | None = None  # as last listed
        self.problem: str | None = None
        self._states: dict[str, PinState] = {}  # by digest
        self._connection: Connection | None = None
        self._calls = 0
        self._is_idle = asyncio.Event()
        self._is_idle.set()
        self._next_look = asyncio.Event()
        self._look_soon: asyncio.TimerHandle | None = None
        self._lifetime = anyio.CancelScope()
        self._is_stopping = False

    @property
    def is_ready(self) -> bool:
        return self._connection is not None and self.problem is None

    def offers(self, name: str) -> Definition | None:
        tool = (self.tools or {}).get(name)
        return tool if tool and self._state_of(tool) is PinState.PINNED else None

    def shown(self, *states: PinState) -> dict[str, Definition]:
        """The tools that are in these states."""
        return {name: it for name, it in (self.tools or {}).items() if self._state_of(it) in states}

    def _state_of(self, tool: Definition) -> PinState | None:
        """None if it is hidden."""
        return None if self.gate.hides(tool.name) else self._states.get(tool.digest, PinState.ASKED)

    # For callers

    async def look(self, seconds: float) -> None:
        """Have the tools listed afresh. Raises `NotCalledError` if the server does not do that."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                for _ in range(2):  # the first look may only find that it must be started again
                    looked = self._next_look
                    self.wake()
                    await looked.wait()
                    if self.is_ready:
                        return
        raise self._unavailable()

    async def call(self, call: Call) -> Json:
        """Raises `NotCalledError` or `NoAnswerError`."""
        if self._connection is None:
            raise self._unavailable()
        try:
            with self._counting_a_call():
                result = await self._connection.call(call, self.gate.timeout_seconds)
        except ServerError:
            self.wake()
            raise self._unavailable() from None
        except NoAnswerError as error:
            self.wake()
            raise NoAnswerError(self._for_people(str(error))) from None
        scrub = partial(self._scrubber().json, result)
        scrubbed: Json = await asyncio.to_thread(scrub) if is_large(result) else scrub()
        return scrubbed

    def wake(self) -> None:
        self._ctx.signals.send([pins_topic(self.gate.name)])

    async def until_idle(self) -> None:
        await self._is_idle.wait()

    def stop(self) -> None:
        """`run` returns once the server has been stopped."""
        self._is_stopping = True
        self._lifetime.cancel()
        self.wake()

    # Staying connected

    async def run(self) -> None:
        # The SDK takes a second to import, which a gateway with no gates should not pay.
        sdk = await asyncio.to_thread(import_module, "gateway.frontends.gates.connection")
        pause = _SHORTEST_PAUSE_SECONDS
        with self._ctx.signals.watching(pins_topic(self.gate.name)) as woken:
            while not self._is_stopping:
                began = time.monotonic()
                await self._connect(sdk.Session(self.gate.server, self._wake_soon), woken)
                if self._is_stopping:
                    return
                has_lasted = time.monotonic() - began > _LONGEST_PAUSE_SECONDS
                pause = _SHORTEST_PAUSE_SECONDS if has_lasted else pause
                await asyncio.sleep(_SHORTEST_PAUSE_SECONDS)
                await _wait(woken, pause - _SHORTEST_PAUSE_SECONDS)  # a caller cuts this short
                pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)

    async def _connect(self, session: Any, woken: asyncio.Event) -> None:
        """Returns once the session has failed, or been stopped."""
        self._lifetime = anyio.CancelScope()
        looked = self._begin_look(woken)
        try:
            async with session.opened(self._lifetime):
                while await self._list(session) or self._calls:  # let those calls end first
                    looked.set()
                    await _wait(woken, _SECONDS_BETWEEN_LOOKS)
                    looked = self._begin_look(woken)
                self._connection = None
        except ServerError as error:
            if not self._is_stopping:
                self._note_problem(str(error), session.printed)
        finally:
            self._connection = None
            looked.set()

    def _begin_look(self, woken: asyncio.Event) -> asyncio.Event:
        woken.clear()
        looked, self._next_look = self._next_look, asyncio.Event()
        return looked

    async def _list(self, session: Any) -> bool:
        """Whether the server answered."""
        try:
            listed = await session.list_tools(min(_LISTING_SECONDS, self.gate.timeout_seconds))
        except ServerError as error:
            self._note_problem(str(error), session.printed)
            return False
        tools = {it.name: it for it in map(definition_of, self._scrubber().json(listed))}
        await self._check_pins(list(tools.values()))
        if not self.is_ready:
            log.info("The gate %s is connected to its server.", self.gate.name)
        self.tools, self._connection, self.problem = tools, session, None
        return True

    async def _check_pins(self, tools: list[Definition]) -> None:
        """A pin is never taken back. While the database is away, what is new stays withheld."""
        is_known = all(self._states.get(tool.digest) is PinState.PINNED for tool in tools)
        if self.tools is None or not is_known:
            with suppress(UnavailableError):
                self._states = await self._ctx.write(lambda txn: states_of(txn, self.gate, tools))

    def _wake_soon(self) -> None:
        """However often a server says that its tools have changed, that costs little."""

        def wake() -> None:
            self._look_soon = None
            self.wake()

        if self._look_soon is None:
            self._look_soon = asyncio.get_running_loop().call_later(_SHORTEST_PAUSE_SECONDS, wake)

    def _note_problem(self, cause: str, printed: str) -> None:
        problem = self._for_people(cause)
        if last_words := self._scrubber().text(printed).strip()[-_SHOWN_CHARACTERS:]:
            problem += f" It last printed: {one_line(last_words)}"
        if problem != self.problem:
            log.warning("The gate %s cannot use its server. %s", self.gate.name, problem)
        self.problem = problem

    def _for_people(self, said: str) -> str:
        return shorten(one_line(self._scrubber().text(said)), _SHOWN_CHARACTERS)

    def _scrubber(self) -> Scrubber:
        others = (it for it in self._ctx.config.secrets if len(it) >= _SHORTEST_OTHER_SECRET)
        return Scrubber(self.gate.server.secrets.union(others))

    def _unavailable(self) -> NotCalledError:
        return NotCalledError(self._ctx.say("gates.unavailable", gate=self.gate.name))

    @contextmanager
    def _counting_a_call(self) -> Iterator[None]:
        self._calls += 1
        self._is_idle.clear()
        try:
            yield
        finally:
            self._calls -= 1
            if not self._calls:
                self._is_idle.set()
                if self.problem:
                    self.wake()


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
