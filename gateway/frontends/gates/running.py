"""One gateway's gates: their servers follow the config, and their work outlives its callers."""

import asyncio
import math
import socket
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

from gateway.core.context import AppContext
from gateway.core.logic.access import Refusal
from gateway.core.transaction import Transaction
from gateway.frontends.gates.logic import is_abandoned
from gateway.frontends.gates.model import GatesReport, HeldCall
from gateway.frontends.gates.service import Ending, end_call
from gateway.frontends.gates.sql import HeldCalls, gates_reports
from gateway.frontends.gates.status import state_of
from gateway.frontends.gates.upstream import Upstream
from gateway.model import clock
from gateway.model.actors import Actor, Asker, owner_of
from gateway.model.errors import ForbiddenError, NotFoundError, UnavailableError

T = TypeVar("T")

_SWEEP_SECONDS = 60
_RETRY_SECONDS = 1
_SECONDS_TO_STOP = 10


class Gates:
    def __init__(self, ctx: AppContext) -> None:
        self.ctx = ctx
        self._upstreams: dict[str, Upstream] = {}
        self._servers: dict[Upstream, asyncio.Task[Any]] = {}  # those being replaced, too
        self._work: set[asyncio.Task[Any]] = set()
        self._reported: tuple[GatesReport, int] | None = None
        self._sweep_at = 0.0
        self._departures = 0
        self._is_stopped = False

    def upstream_for(self, actor: Actor, name: str) -> Upstream:
        """The gate's server as the config now has it, if the actor may use the gate."""
        self._follow_config()
        upstream = self._upstreams.get(name)
        if upstream is None:
            raise NotFoundError(f"There is no gate {name[:100]!r} in the gateway's config.")
        if not isinstance(actor, Asker) or owner_of(actor) not in upstream.gate.keys:
            raise ForbiddenError(self.ctx.say("gates.not_its_key", gate=name), Refusal.SCOPE)
        return upstream

    def carry_through(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """For what must not stop when its caller hangs up. A stopping gateway waits for it."""
        task = asyncio.create_task(work)
        self._work.add(task)
        task.add_done_callback(self._work.discard)
        return task

    async def store(self, work: Callable[[Transaction], None]) -> None:
        """Write it, however long the database is away."""
        while True:
            with suppress(UnavailableError):
                return await self.ctx.write(work)
            await asyncio.sleep(_RETRY_SECONDS)

    def is_abandoned(self, held: HeldCall) -> bool:
        return is_abandoned(held, clock.now(), self.ctx.store.replicas.has_gone)

    async def give_up_on(self, held: HeldCall) -> None:
        ending = Ending(None, self.ctx.say("gates.gateway_stopped"))
        await self.ctx.write(lambda txn: end_call(txn, held.request_id, ending))

    async def keep_in_step(self) -> None:
        """A timed chore. It uses the database only if something has changed or is due."""
        self._follow_config()
        await self._report()
        await self._sweep()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._follow_config()
        try:
            yield
        finally:
            self._is_stopped = True
            for upstream in self._servers:
                upstream.stop()  # a call that is still running ends, with an unknown outcome
            if tasks := [*self._servers.values(), *self._work]:
                _, late = await asyncio.wait(tasks, timeout=_SECONDS_TO_STOP)
                for task in late:
                    task.cancel()

    async def drain(self, seconds: float) -> None:
        """Give the tools that are running time to finish. No more are started."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                for upstream in list(self._servers):
                    await upstream.until_idle()
                while self._work:
                    await asyncio.wait(self._work)

    def _follow_config(self) -> None:
        gates = {} if self._is_stopped else self.ctx.config.gates
        for name, upstream in list(self._upstreams.items()):
            gate = gates.get(name)
            if gate is None or gate.server != upstream.gate.server:
                self.carry_through(_stop_when_idle(self._upstreams.pop(name)))
                self.ctx.metrics.remove_gate(name)
            elif gate is not upstream.gate:
                upstream.gate = gate
                upstream.wake()  # a tool that is no longer hidden may need an owner
        for name, gate in gates.items():
            if name not in self._upstreams:
                self._start(Upstream(self.ctx, gate))

    def _start(self, upstream: Upstream) -> None:
        name = upstream.gate.name
        self._upstreams[name] = upstream
        self._sweep_at = 0
        self._servers[upstream] = task = asyncio.create_task(upstream.run())
        task.add_done_callback(lambda _: self._servers.pop(upstream))
        self.ctx.metrics.add_gate(name, lambda: upstream.is_ready)

    async def _report(self) -> None:
        """For `doctor` and the status page, which may be on another replica."""
        if not (self._upstreams or self._reported):
            return
        ctx, replicas = self.ctx, self.ctx.store.replicas
        report = GatesReport(
            gateway=f"{socket.gethostname()}:{ctx.config.server.port}",
            gates=tuple(map(state_of, self._upstreams.values())),
        )
        # Another replica may have deleted our report while we were cut off.
        if (state := (report, replicas.departures)) != self._reported:
            await ctx.write(lambda txn: gates_reports(txn.db).set(replicas.me, report))
            self._reported = state

    async def _sweep(self) -> None:
        """A card says that its outcome is unknown even if its caller never comes back."""
        ctx, replicas = self.ctx, self.ctx.store.replicas
        departures = replicas.departures
        if time.monotonic() < self._sweep_at and departures == self._departures:
            return
        running = await ctx.read(lambda tables: HeldCalls(tables.db).running())
        for held in filter(self.is_abandoned, running):
            await self.give_up_on(held)
        await ctx.write(_delete_expired)
        # It takes a few seconds to be sure that a replica has gone.
        is_unsure = any(held.replica != replicas.me for held in running)
        pause = _SWEEP_SECONDS if self._reported else math.inf  # it has never had a gate
        self._sweep_at = time.monotonic() + (_RETRY_SECONDS if is_unsure else pause)
        self._departures = departures


async def _stop_when_idle(upstream: Upstream) -> None:
    await upstream.until_idle()
    upstream.stop()


def _delete_expired(txn: Transaction) -> None:
    HeldCalls(txn.db).delete_expired(txn.now)
