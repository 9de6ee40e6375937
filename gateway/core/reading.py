"""Reading one request and waiting for it, for whoever may."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from gateway.core.context import AppContext
from gateway.core.lifecycle import no_such_request
from gateway.core.logic.access import may_read
from gateway.core.logic.current_actor import current_actor
from gateway.core.logic.views import event_of, full_row_of, reader_of
from gateway.core.signals import request_topic
from gateway.core.sql.tables import Tables
from gateway.model.actors import Actor
from gateway.model.errors import NotFoundError
from gateway.model.events import Event, EventName
from gateway.model.requests import DeliveryState, Request
from gateway.model.settings import Person
from gateway.model.views import FullRow

T = TypeVar("T")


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


async def current_event(ctx: AppContext, request_id: str, name: EventName) -> Event:
    """The event as this request would publish it now. For the operator: it checks no access."""
    request = await ctx.read(lambda tables: tables.requests.get(request_id))
    if request is None:
        raise NotFoundError(f"There is no request {request_id!r}. See `sayso list`.")
    return event_of(name, request)
