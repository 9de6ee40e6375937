"""What the jobs that post to a chat share: sending an attachment, and noticing a burst."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from gateway.core.cards.fitting import split_attachment
from gateway.core.context import AppContext
from gateway.core.deliveries import PostsInFlight
from gateway.core.outbox.retries import error_text, retry_while_db_down
from gateway.core.transaction import Transaction
from gateway.model.cards import Attachment, Card
from gateway.model.chats import Chat, Message
from gateway.model.jobs import Job
from gateway.ports.failures import RefusedError
from gateway.ports.surface import Post, Surface

log = logging.getLogger(__name__)

_QUIET_GAP_SECONDS = 10


async def send_attachment(
    surface: Surface,
    chat: Chat,
    attachment: Attachment,
    post_part: Callable[[int, Card], Awaitable[None]],
) -> None:
    """Send it as a file or, if the chat refuses files, as messages."""
    try:
        await surface.attach(chat, attachment)
    except RefusedError as refusal:
        log.info("Sending a file to %s as messages. %s", chat, refusal)
        parts = await asyncio.to_thread(split_attachment, attachment, surface.fits)
        for number, part in enumerate(parts, 1):
            await post_part(number, part)


async def post_under_card(
    ctx: AppContext,
    surface: Surface,
    in_flight: PostsInFlight,
    job: Job,
    post: Post,
    record: Callable[[Transaction, Message], None],
) -> None:
    """Post a message and record it, so that a reply to it finds the card. A refusal drops it."""
    try:
        with in_flight.posting(post.chat.bot):
            message = await surface.post(post)
            await retry_while_db_down(lambda: ctx.write(lambda txn: record(txn, message)))
    except RefusedError as error:
        fields = {"hitlId": job.request_id, "chat": post.chat}
        log.warning(
            "took no message under the card: %s", error_text(ctx, error), extra={"fields": fields}
        )


class Bursts:
    """When each chat was last posted to, so that a burst of cards makes one sound."""

    def __init__(self) -> None:
        self._last_post: dict[tuple[Chat, bool], float] = {}

    def note(self, chat: Chat, blocking: bool) -> None:
        self._last_post[chat, blocking] = time.monotonic()

    def under_way(self, chat: Chat, blocking: bool) -> bool:
        """A backlog of detached cards does not silence one that something is waiting for."""
        since = time.monotonic() - _QUIET_GAP_SECONDS
        urgencies = (True,) if blocking else (True, False)
        return any(self._last_post.get((chat, urgent), since) > since for urgent in urgencies)
