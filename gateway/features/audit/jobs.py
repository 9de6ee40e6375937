"""Chaining steps soon after they are stored, and the daily checkpoint."""

import asyncio
from contextlib import suppress
from datetime import date
from functools import partial

from gateway.core.context import AppContext
from gateway.core.outbox.retries import retry_while_db_down
from gateway.core.signals import REPLICAS, STEPS
from gateway.core.transaction import Transaction
from gateway.features.audit.service import chain_new_steps, sign_checkpoint
from gateway.features.audit.sql import Chain
from gateway.features.hooks.jobs import enqueue_event
from gateway.model import clock
from gateway.model.errors import UnavailableError
from gateway.model.events import Event, EventName
from gateway.model.jobs import NO_REQUEST

_GATHERING_SECONDS = 1  # the steps of this long share a commit and a signature
_LAST_DAY = "checkpoint day"


async def catch_up(ctx: AppContext) -> None:
    while await ctx.write(chain_new_steps):
        pass


async def catch_up_if_possible(ctx: AppContext) -> None:
    """For a gateway that is stopping. The next to start chains whatever is left."""
    with suppress(UnavailableError):
        await catch_up(ctx)


async def keep_chaining(ctx: AppContext) -> None:
    """Each replica chains after its own steps, and after another replica has left."""
    replicas, signals = ctx.store.replicas, ctx.signals
    with signals.watching(STEPS) as stored, signals.watching(STEPS, REPLICAS) as woken:
        while True:
            departures = replicas.departures
            stored.clear()
            await retry_while_db_down(partial(catch_up, ctx))
            while not stored.is_set() and replicas.departures == departures:
                await woken.wait()
                woken.clear()
            await asyncio.sleep(_GATHERING_SECONDS)


async def take_checkpoint(ctx: AppContext) -> str:
    await catch_up(ctx)
    return await ctx.write(sign_checkpoint)


class DailyCheckpoint:
    def __init__(self, ctx: AppContext) -> None:
        self._ctx = ctx
        self._done_on: date | None = None

    async def publish(self) -> None:
        """Once a day among all replicas, if a hook waits for it."""
        today = clock.now().astimezone(self._ctx.config.timezone).date()
        if today != self._done_on and self._ctx.hooks().listen_to(EventName.CHECKPOINT):
            await catch_up(self._ctx)
            await self._ctx.write(partial(_publish_once, today))
            self._done_on = today


def _publish_once(today: date, txn: Transaction) -> None:
    Chain(txn.db).lock()
    if txn.facts.get(_LAST_DAY) != today.isoformat():
        txn.facts.set(_LAST_DAY, today.isoformat())
        event = Event(EventName.CHECKPOINT, {"checkpoint": sign_checkpoint(txn)})
        enqueue_event(txn, event, NO_REQUEST)
