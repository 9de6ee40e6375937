"""Reading and waiting, for whoever may: one request, or the stream of all requests' events."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import TypeVar

from gateway.core.context import AppContext
from gateway.core.lifecycle import no_such_request
from gateway.core.logic.access import may_read
from gateway.core.logic.current_actor import current_actor
from gateway.core.logic.views import event_of, full_row_of, reader_of
from gateway.core.signals import CONFIG, EVENTS, request_topic
from gateway.core.sql.tables import Tables
from gateway.model import clock
from gateway.model.actors import Actor
from gateway.model.errors import NotFoundError, UnauthorizedError
from gateway.model.events import PUBLISHED, Event, EventName, Step, StepType
from gateway.model.requests import DeliveryState, Request
from gateway.model.settings import Person
from gateway.model.views import FullRow

T = TypeVar("T")

_BATCH = 200
_HEARTBEAT_SECONDS = 15


@dataclass(frozen=True, slots=True)
class Published:
    position: int
    step: Step
    request: Request  # as it stands now

    @property
    def event(self) -> Event:
        return event_of(PUBLISHED[self.step.type], self.request.as_of(clock.now()), self.step)


class Lull(Enum):
    """What a stream yields between steps."""

    HEARTBEAT = auto()
    TEAM_CHANGED = auto()  # the listener may read or decide other requests than before


@dataclass(frozen=True, slots=True)
class _Batch:
    published: list[Published]
    position: int
    full: bool


def as_of_now(ctx: AppContext, actor: Actor) -> Actor:
    return current_actor(actor, ctx.config, ctx.brain())


async def wait_as(
    ctx: AppContext,
    actor: Actor,
    topic: str,
    look: Callable[[Actor], Awaitable[T]],
    done: Callable[[T], bool],
    seconds: float,
) -> T:
    """`Signals.look_until`, for a caller whom the config may remove or limit meanwhile."""
    return await ctx.signals.look_until(topic, lambda: look(as_of_now(ctx, actor)), done, seconds)


async def read_request(ctx: AppContext, actor: Actor, request_id: str) -> Request:
    return await ctx.read(lambda tables: readable(tables, actor, request_id), by_key=True)


async def read_full_row(ctx: AppContext, actor: Actor, request_id: str) -> FullRow:
    return await ctx.read(
        lambda tables: full_row(tables, readable(tables, actor, request_id), reader_of(actor))
    )


async def wait_for_outcome(
    ctx: AppContext,
    actor: Actor,
    request_id: str,
    seconds: float,
    has_news: Callable[[Request], bool] = lambda request: False,
) -> FullRow:
    """The row as soon as it closes, turns undeliverable or has news, else when the time is up."""
    was_undeliverable: bool | None = None

    def row_if_ready(actor: Actor, tables: Tables) -> FullRow | None:
        nonlocal was_undeliverable
        request = readable(tables, actor, request_id)
        undeliverable = request.delivery is DeliveryState.UNDELIVERABLE
        turned_undeliverable = undeliverable and was_undeliverable is False
        if not request.pending or turned_undeliverable or has_news(request):
            return full_row(tables, request, reader_of(actor))
        was_undeliverable = undeliverable
        return None

    async def look(actor: Actor) -> FullRow | None:
        return await ctx.read(partial(row_if_ready, actor), by_key=True)

    row = await wait_as(ctx, actor, request_topic(request_id), look, bool, seconds)
    return row or await read_full_row(ctx, as_of_now(ctx, actor), request_id)


def readable(tables: Tables, actor: Actor, request_id: str) -> Request:
    request = tables.requests.get(request_id)
    if request is None or not may_read(request, actor):
        raise no_such_request(request_id)
    return request


def full_row(tables: Tables, request: Request, reader: Person | None) -> FullRow:
    deliveries = tables.deliveries.of_request(request.id)
    posted = [
        message for delivery in deliveries for message in tables.messages.of_delivery(delivery.id)
    ]
    failing = tables.outbox.failing_for(request.id)
    return full_row_of(
        request, tables.timelines.timeline(request.id), deliveries, posted, failing, reader
    )


async def stream_position(ctx: AppContext) -> int:
    """Where the stream stands now."""
    return await ctx.read(lambda tables: tables.timelines.last_position())


async def resume_from(ctx: AppContext, seen: int | None) -> int:
    """After a restored backup a listener is ahead, and would hear nothing for a long time."""
    now = await stream_position(ctx)
    return now if seen is None else min(seen, now)


async def current_event(ctx: AppContext, request_id: str, name: EventName) -> Event:
    """The event as this request would publish it now. For the operator: it checks no access."""
    request = await ctx.read(lambda tables: tables.requests.get(request_id))
    if request is None:
        raise NotFoundError(f"There is no request {request_id!r}. See `sayso list`.")
    return event_of(name, request)


async def follow_events(
    ctx: AppContext,
    authenticate: Callable[[], Awaitable[Actor]],
    after: int,
    types: Collection[StepType],
) -> AsyncIterator[Published | Lull]:
    """Steps after a position, for as long as the credential holds."""
    signals, config = ctx.signals, ctx.config
    with signals.watching(EVENTS, CONFIG) as changed:
        while not signals.closing:
            try:
                actor = await authenticate()
            except UnauthorizedError:
                return
            if ctx.config is not config:
                config = ctx.config
                yield Lull.TEAM_CHANGED
                continue
            batch = await ctx.read(partial(_next_batch, actor, after, types))
            after = batch.position
            for published in batch.published:
                yield published
            if not batch.full and not await signals.wait(changed, _HEARTBEAT_SECONDS):
                yield Lull.HEARTBEAT


def _next_batch(actor: Actor, after: int, types: Collection[StepType], tables: Tables) -> _Batch:
    found = tables.timelines.after(after, types, _BATCH)
    published = [
        Published(position, step, request)
        for position, step, request in found
        if may_read(request, actor)
    ]
    return _Batch(published, found[-1][0] if found else after, full=len(found) == _BATCH)
