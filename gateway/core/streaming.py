"""Following the steps of requests as they happen, for an event stream.

A stream reads for itself until it has about caught up. It is then idle, and costs next to nothing
until `wake_streams` finds a step that it may read.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

from gateway.core.context import AppContext
from gateway.core.idle_streams import IdleStream
from gateway.core.logic.access import may_read
from gateway.core.logic.views import event_of
from gateway.core.signals import CONFIG, EVENTS, IDLE_STREAMS, READERS
from gateway.core.sql.tables import Tables
from gateway.model import clock
from gateway.model.actors import Actor
from gateway.model.errors import UnauthorizedError, UnavailableError
from gateway.model.events import PUBLISHED, SHOWN_LIVE, Event, Step, StepType
from gateway.model.requests import Request

# A stream that is not being read holds one batch.
_BATCH = 25
_BATCH_CHARACTERS = 128_000
_FAR_BEHIND = 200  # steps. Further back, it would hold up the reader that idle streams share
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


async def stream_position(ctx: AppContext) -> int:
    """Where the stream stands now."""
    return await ctx.read(lambda tables: tables.timelines.last_position())


async def resume_from(ctx: AppContext, seen: int | None) -> int:
    """After a restored backup a listener is ahead, and would hear nothing for a long time."""
    now = await stream_position(ctx)
    return now if seen is None else min(seen, now)


async def follow_events(
    ctx: AppContext,
    authenticate: Callable[[], Awaitable[Actor]],
    after: int,
    types: Collection[StepType],
    describe: Callable[[Published], bytes],
) -> AsyncIterator[bytes | Lull]:
    """Each step after a position, as `describe` writes it, for as long as the credential holds."""

    def read(actor: Actor, after: int, tables: Tables) -> tuple[list[bytes], int, bool]:
        found = _published_after(after, types, tables)
        frames = [describe(each) for each in found if may_read(each.request, actor)]
        last = tables.timelines.last_position()
        read_to = found[-1].position if found else max(after, last)
        return frames, read_to, last - read_to > _FAR_BEHIND

    signals, config = ctx.signals, ctx.config
    with signals.watching(CONFIG, READERS) as woken:
        while not signals.closing:
            brain = ctx.brain()
            try:
                actor = await authenticate()
            except UnauthorizedError:
                return
            if ctx.config is not config:
                config = ctx.config
                yield Lull.TEAM_CHANGED
                continue
            async with ctx.heavy.turn_to_follow(actor):
                frames, after, is_far_behind = await ctx.read(partial(read, actor, after))
            while frames:
                yield frames.pop(0)
            if is_far_behind:
                continue
            idle = IdleStream(actor, brain, types, after, woken)
            has_news = await _wait_while_idle(ctx, idle)
            after = idle.position
            if not has_news:
                yield Lull.HEARTBEAT


async def _wait_while_idle(ctx: AppContext, stream: IdleStream) -> bool:
    ctx.idle_streams.add(stream)
    ctx.signals.send([IDLE_STREAMS])  # a step may have come since it last looked
    try:
        return await ctx.signals.wait(stream.woken, _HEARTBEAT_SECONDS)
    finally:
        ctx.idle_streams.remove(stream)


async def wake_streams(ctx: AppContext) -> None:
    """Wake each idle stream that has something to read, and move the others along."""
    with ctx.signals.watching(EVENTS, IDLE_STREAMS) as changed:
        while True:
            changed.clear()
            if streams := [each for each in ctx.idle_streams if not each.woken.is_set()]:
                after = min(each.position for each in streams)
                try:
                    found = await ctx.read(partial(_published_after, after, SHOWN_LIVE))
                except UnavailableError:
                    ctx.signals.send([READERS])  # each then meets the outage itself
                    found = []
                if found:
                    _pass_along(ctx, streams, found)
                    continue
            await changed.wait()


def _pass_along(ctx: AppContext, streams: list[IdleStream], found: list[Published]) -> None:
    brain = ctx.brain()
    for stream in streams:
        if stream.woken.is_set() or stream not in ctx.idle_streams:
            continue
        if stream.brain is not brain or any(_is_news(each, stream) for each in found):
            stream.woken.set()
        else:
            stream.position = max(stream.position, found[-1].position)


def _is_news(published: Published, stream: IdleStream) -> bool:
    is_wanted = published.position > stream.position and published.step.type in stream.types
    return is_wanted and may_read(published.request, stream.actor)


def _published_after(after: int, types: Collection[StepType], tables: Tables) -> list[Published]:
    found = tables.timelines.after(after, types, _BATCH, _BATCH_CHARACTERS)
    return [Published(*each) for each in found]
