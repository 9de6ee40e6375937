"""The reply job: post what a turn said. An attempt goes on from where the last one stopped."""

import logging
from collections.abc import Mapping
from functools import partial
from itertools import islice

from gateway.core.cards.fitting import split_message
from gateway.core.context import AppContext
from gateway.core.deliveries import PostsInFlight
from gateway.core.outbox.retries import error_text, retry_while_db_down
from gateway.core.outbox.sending import send_attachment
from gateway.core.sql.tables import Tables
from gateway.features.admission.service import check_admitted, follow_chat_move
from gateway.frontends.conversations.sql import BotReplies
from gateway.frontends.turns.sql import Sessions
from gateway.infra.text.escaping import prose
from gateway.model.cards import Attachment, Card
from gateway.model.chats import Chat, Message
from gateway.model.jobs import Job
from gateway.model.settings import Config
from gateway.ports.failures import ChatMovedError, RefusedError
from gateway.ports.surface import Post, Surface, surface_of

log = logging.getLogger(__name__)

# More would bury the chat's cards, and use up its flood limit.
_MOST_MESSAGES = 8


async def post_reply(
    ctx: AppContext, surfaces: Mapping[str, Surface], in_flight: PostsInFlight, job: Job
) -> None:
    assert job.body is not None
    asked = Message(Chat.parse(job.body["chat"]), job.body["under"])
    try:
        surface = surface_of(surfaces, asked.chat.bot)
        await _post_in_parts(ctx, surface, in_flight, job, asked, job.body["text"])
    except ChatMovedError as moved:
        await follow_chat_move(ctx, asked.chat, moved.new_id)
        raise  # the next attempt goes there
    except RefusedError as error:
        fields = {"session": job.target, "chat": asked.chat}
        log.warning("took no reply: %s", error_text(ctx, error), extra={"fields": fields})


async def _post_in_parts(
    ctx: AppContext, surface: Surface, in_flight: PostsInFlight, job: Job, asked: Message, text: str
) -> None:
    chat = await ctx.read(partial(_admitted_chat, ctx.config, asked.chat))
    post_once = partial(_post_once, ctx, surface, in_flight, job.target)
    # A flat thread is named by the chat, and a message's id means nothing after a move.
    under = None if surface.flat_threads or chat != asked.chat else asked.id
    cards = list(islice(split_message(prose(text), surface.fits), _MOST_MESSAGES + 1))
    is_too_long = len(cards) > _MOST_MESSAGES
    if is_too_long:
        cards = [cards[0], Card.saying(ctx.say("conversations.too_long"))]
    for part, card in enumerate(cards):
        key = f"{job.id}.{part}"
        post = Post(chat, card, key, maybe_sent=job.attempts > 1, silent=part > 0, under=under)
        await post_once(post)

    async def post_part(number: int, part: Card) -> None:
        await post_once(Post(chat, part, f"{job.id}.whole.{number}", silent=True))

    if is_too_long:
        whole = Attachment("reply.txt", ctx.say("conversations.attachment"), text)
        await send_attachment(surface, chat, whole, post_part)


def _admitted_chat(config: Config, chat: Chat, tables: Tables) -> Chat:
    chat = tables.deliveries.following_moves(chat)
    check_admitted(tables, config, chat)
    return chat


async def _post_once(
    ctx: AppContext, surface: Surface, in_flight: PostsInFlight, session_id: str, post: Post
) -> None:
    if await ctx.read(lambda tables: BotReplies(tables.db).has(session_id, post.key)):
        return
    with in_flight.posting(post.chat.bot):
        record = partial(_record, await surface.post(post), session_id, post.key)
        await retry_while_db_down(partial(ctx.write, record))


def _record(message: Message, session_id: str, post_key: str, tables: Tables) -> None:
    if Sessions(tables.db).lock(session_id):  # retention may have deleted it during a long outage
        BotReplies(tables.db).add(message, session_id, post_key)
