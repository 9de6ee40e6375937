"""The admission job: ask an owner after a short wait, or act on the owner's answer."""

from collections.abc import Mapping

from gateway.core import deliveries
from gateway.core.context import AppContext
from gateway.core.sql.tables import Tables
from gateway.features.admission.service import (
    ask_unless_moved,
    blocking_admission,
    follow_chat_move,
)
from gateway.features.admission.sql import Admission, AdmissionState
from gateway.model import clock
from gateway.model.chats import Chat
from gateway.model.jobs import NO_REQUEST, Job, JobKind
from gateway.ports.failures import ChatMovedError, DeliveryError, NotNowError, RefusedError
from gateway.ports.surface import Surface

# A platform sends all the updates about one move within moments, in any order.
_MOVE_SECONDS = 2


async def run_admission_job(ctx: AppContext, surfaces: Mapping[str, Surface], job: Job) -> None:
    if job.request_id == NO_REQUEST:
        await _ask_after_waiting(ctx, job)
    else:
        await _act_on_outcome(ctx, surfaces, job)


async def _ask_after_waiting(ctx: AppContext, job: Job) -> None:
    seconds_left = _MOVE_SECONDS - (clock.now() - job.created_at).total_seconds()
    if seconds_left > 0:
        raise NotNowError("Waiting to hear whether the chat only has a new id.", seconds_left)
    await ctx.write(lambda txn: ask_unless_moved(txn, job))


async def _act_on_outcome(ctx: AppContext, surfaces: Mapping[str, Surface], job: Job) -> None:
    """Send the cards that waited, or leave the chat.

    This goes by the stored admission and not by the request, as the bot may have been added again.
    """

    def look_up(tables: Tables) -> tuple[Chat, Admission | None]:
        chat = tables.deliveries.following_moves(Chat.parse(job.target))
        return chat, blocking_admission(tables, ctx.config, chat)

    chat, admission = await ctx.read(look_up)
    if admission is None:
        await ctx.write(lambda txn: deliveries.chat_opened(txn, chat))
    elif admission.state is AdmissionState.REFUSED:
        await _leave(ctx, surfaces, job, chat)


async def _leave(ctx: AppContext, surfaces: Mapping[str, Surface], job: Job, chat: Chat) -> None:
    surface = surfaces.get(chat.bot)
    if surface is None:
        raise RefusedError(f"The bot {chat.bot} is off, so it cannot leave {chat}.")
    # Once it has left, the bot could never make the card show the outcome.
    if await ctx.read(lambda tables: tables.outbox.has_queued(job.request_id, JobKind.CARD)):
        raise DeliveryError("The bot leaves once its card shows the outcome.")
    try:
        await surface.leave(chat)
    except ChatMovedError as moved:
        await follow_chat_move(ctx, chat, moved.new_id)
        raise
