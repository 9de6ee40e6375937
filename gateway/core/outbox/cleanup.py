"""A search for a lost post shows a note in the chat for a moment. None may be left there."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

from gateway.core.context import AppContext
from gateway.core.transaction import Transaction
from gateway.model.chats import Chat
from gateway.model.jobs import NO_REQUEST, Job, JobKind, Priority, chat_queue
from gateway.ports.failures import ChatMovedError, NotNowError, RefusedError
from gateway.ports.surface import Surface


@asynccontextmanager
async def leaving_no_note(ctx: AppContext, chat: Chat, note: str) -> AsyncIterator[None]:
    """For a job in the chat's queue. The cleanup is stored first, so that a crash leaves it too."""

    def enqueue(txn: Transaction) -> str:
        queue_name, body = chat_queue(chat), {"note": note, "after": txn.messages.newest_id(chat)}
        return txn.enqueue(
            JobKind.CLEANUP, str(chat), queue_name, NO_REQUEST, body, priority=Priority.EDIT
        )

    async def call_off() -> None:
        await ctx.write(lambda txn: txn.outbox.remove(job_id))

    job_id = await ctx.write(enqueue)
    try:
        yield
    except NotNowError:  # nothing was posted
        await call_off()
        raise
    await call_off()


async def remove_notes(surfaces: Mapping[str, Surface], job: Job) -> None:
    chat, body = Chat.parse(job.target), job.body or {}
    if surface := surfaces.get(chat.bot):
        with suppress(RefusedError, ChatMovedError):  # the chat is out of the bot's reach
            await surface.remove_notes(chat, body["note"], body["after"])
