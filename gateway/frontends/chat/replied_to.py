"""Which card a reply means. It may reply to the card, or to a message of ours under it."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from gateway.core.cards.buttons import ButtonData
from gateway.core.context import AppContext
from gateway.core.deliveries import PostsInFlight
from gateway.core.sql.tables import Tables
from gateway.features.comments.sql import CommentMessages, CommentPart
from gateway.features.reminders.sql import ReminderMessages
from gateway.frontends.chat.presses import find_delivery
from gateway.frontends.chat.sql import ReplyPrompt, ReplyPrompts
from gateway.model.chats import CardDelivery, Message
from gateway.model.requests import Request
from gateway.ports.desk import Reply
from gateway.ports.surface import Surface


@dataclass(frozen=True, slots=True)
class RepliedTo:
    cards: list[CardDelivery]  # several only in a flat thread
    # The message replied to, if it is one of these.
    card: Message | None = None
    prompt: ReplyPrompt | None = None
    comment: CommentPart | None = None


async def find_replied_to(
    ctx: AppContext, surface: Surface, in_flight: PostsInFlight, reply: Reply
) -> RepliedTo:
    message = Message(reply.message.chat, reply.to)
    if surface.flat_threads:
        await in_flight.recorded(message.chat.bot)
        if meant := await ctx.read(lambda tables: _cards_in_thread(tables, reply, surface.time_of)):
            return RepliedTo(meant)
    else:
        data = ButtonData.parse(reply.button_data or "")
        if delivery := await find_delivery(ctx, in_flight, message, data):
            return RepliedTo([delivery], card=message)
    return await ctx.read(lambda tables: _under_a_card(tables, message))


def _cards_in_thread(
    tables: Tables, reply: Reply, time_of: Callable[[Message], Decimal]
) -> list[CardDelivery]:
    """A message in a flat thread could mean any card that was open there when it was written.

    If none was, it means the thread's own card, so that its writer can be told of the outcome.
    """
    written = time_of(reply.message)
    open_then: dict[str, CardDelivery] = {}
    root: list[CardDelivery] = []
    for posted in tables.messages.in_thread(reply.message.chat, reply.to):
        delivery = tables.deliveries.get(posted.card_id)
        request = tables.requests.get(delivery.request_id) if delivery else None
        if delivery is None or request is None or time_of(posted.message) > written:
            continue
        # Our clock and the platform's may differ, and a repeat must mean what it meant before.
        if _was_open_at(request, written) or _has_seen(tables, request, reply):
            open_then[request.id] = delivery
        elif posted.message.id == reply.to:
            root.append(delivery)
    return list(open_then.values()) or root


def _was_open_at(request: Request, unix_time: Decimal) -> bool:
    return request.resolution is None or request.resolution.at.timestamp() > unix_time


def _has_seen(tables: Tables, request: Request, reply: Reply) -> bool:
    return tables.chat_input.has_seen(request.id, reply.message.chat.bot, reply.update_id)


def _under_a_card(tables: Tables, message: Message) -> RepliedTo:
    def card(card_id: str | None) -> list[CardDelivery]:
        delivery = tables.deliveries.get(card_id) if card_id else None
        return [delivery] if delivery else []

    if prompt := ReplyPrompts(tables.db).shown_by(message):
        return RepliedTo(card(prompt.card_id), prompt=prompt)
    if comment := CommentMessages(tables.db).shown_by(message):
        return RepliedTo(card(comment.card_id), comment=comment)
    return RepliedTo(card(ReminderMessages(tables.db).card_id_of(message)))
