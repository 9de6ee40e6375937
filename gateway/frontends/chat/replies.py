"""What people type for a card, in a reply or a dialog: which card it means, and what it answers."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal

from gateway.core.cards.buttons import ButtonData
from gateway.core.cards.fitting import notice
from gateway.core.context import AppContext
from gateway.core.deliveries import PostsInFlight
from gateway.core.logic.access import check_access
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.reminders.sql import ReminderMessages
from gateway.frontends.chat.actions import CardAction
from gateway.frontends.chat.forms import FormAction
from gateway.frontends.chat.presses import (
    REPLY_FIELD,
    answer_or_save_draft,
    find_delivery,
    lock_card,
    use_button,
    write_or_refuse,
)
from gateway.frontends.conversations.model import IncomingMessage
from gateway.frontends.conversations.service import send_to_conversation
from gateway.model.actors import PersonActor
from gateway.model.chats import CardDelivery, Message
from gateway.model.json_model import LONGEST_TEXT
from gateway.model.requests import Request, Verb
from gateway.model.responses import Response
from gateway.ports.desk import Reaction, Reply, Submission
from gateway.ports.surface import Surface


async def handle_reply(
    ctx: AppContext,
    surface: Surface,
    in_flight: PostsInFlight,
    reply: Reply,
    actor: PersonActor | None,
) -> Reaction:
    """`actor` is None if the platform hides who wrote the reply."""
    meant, card = await _find_replied_to(ctx, surface, in_flight, reply)
    if meant:
        return await write_or_refuse(
            ctx, lambda txn: _apply_reply(txn, surface, reply, actor, meant, card)
        )
    if actor is None:
        return Reaction()
    # It is for no card, so it may be part of a conversation.
    incoming = IncomingMessage.replying(reply, actor)
    return await ctx.write(lambda txn: send_to_conversation(txn, incoming, surface)) or Reaction()


async def handle_submission(
    ctx: AppContext,
    surface: Surface,
    in_flight: PostsInFlight,
    submission: Submission,
    actor: PersonActor,
) -> Reaction:
    """A dialog carries button data, so its card is found and locked as for a press."""

    def submit(action: CardAction, data: ButtonData) -> Reaction:
        form = FormAction.of(action, surface)
        if form and (reaction := form.submit(data, submission.entries)):
            return reaction
        # What is typed into a dialog counts as written in the card's thread.
        card = submission.card
        thread = replace(card.chat, thread=card.chat.thread or card.id)
        text = "".join(submission.entries.get(REPLY_FIELD, ()))
        incoming = IncomingMessage(submission.update_id, actor, Message(thread, card.id), text)
        return _answer_with_text(action, surface, incoming, data.reply_step)

    return await use_button(ctx, in_flight, submission, actor, submit)


# Finding the cards that a reply could mean


async def _find_replied_to(
    ctx: AppContext, surface: Surface, in_flight: PostsInFlight, reply: Reply
) -> tuple[list[CardDelivery], Message | None]:
    """The cards, and the message replied to if that is itself the card."""
    chat = reply.message.chat
    if surface.flat_threads:
        await in_flight.recorded(chat.bot)
        if meant := await ctx.read(lambda tables: _cards_in_thread(tables, reply, surface.time_of)):
            return meant, None
    else:
        card, data = Message(chat, reply.to), ButtonData.parse(reply.button_data or "")
        if delivery := await find_delivery(ctx, in_flight, card, data):
            return [delivery], card
    return await ctx.read(lambda tables: _cards_reminded_of(tables, reply)), None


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


def _cards_reminded_of(tables: Tables, reply: Reply) -> list[CardDelivery]:
    """A reply to a reminder means the card that the reminder is about."""
    card_id = ReminderMessages(tables.db).card_id_of(Message(reply.message.chat, reply.to))
    delivery = tables.deliveries.get(card_id) if card_id else None
    return [delivery] if delivery else []


# Answering with the text


def _apply_reply(
    txn: Transaction,
    surface: Surface,
    reply: Reply,
    actor: PersonActor | None,
    meant: list[CardDelivery],
    card: Message | None,
) -> Reaction:
    locked = [lock_card(txn, delivery, card) for delivery in meant]
    requests = [request for request, _ in locked]
    # The reply is marked on every card that it could mean, so that a repeat of it never answers
    # the last one left.
    bot = reply.message.chat.bot
    marked = [txn.chat_input.mark_seen(it.id, bot, reply.update_id) for it in requests]
    is_new = all(marked)
    if any(request.payload.secret_fields for request in requests):
        # It is erased whoever wrote it, and even if the request is closed. A repeat may follow a
        # crash, so that is erased too.
        warning = txn.say("secrets.reply_refused") if is_new else ""
        return Reaction(warning, refused=True, private=actor is not None, erase=True)
    answerable = [
        (request, delivery) for request, delivery in locked if not delivery.destination.waits_for
    ]
    if not answerable or not is_new:
        return Reaction()
    if actor is not None:
        actions = [CardAction(txn, request, delivery, actor) for request, delivery in answerable]
        return _answer_one_of(actions, surface, IncomingMessage.replying(reply, actor))
    if any(request.pending for request in requests):
        return notice(txn.say("chat.anonymous"), refused=True, private=False)
    return Reaction()


def _answer_one_of(
    actions: list[CardAction], surface: Surface, incoming: IncomingMessage
) -> Reaction:
    could_answer = any(check_access(it.request, it.actor, Verb.REPLY) is None for it in actions)
    action, *others = actions
    request = action.request
    if not could_answer and (others or not request.pending):
        return Reaction()  # people are talking among themselves
    if others:
        return action.refuse("chat.which_card")
    if request.resolution and (reaction := _pass_to_conversation(action, surface, incoming)):
        return reaction
    if could_answer and len(incoming.text) > LONGEST_TEXT:
        words = action.txn.say("chat.too_long", length=len(incoming.text), most=LONGEST_TEXT)
        return notice(words, refused=True, private=False)
    return _answer_with_text(action, surface, incoming, step=None)


def _answer_with_text(
    action: CardAction, surface: Surface, incoming: IncomingMessage, step: int | None
) -> Reaction:
    """The text answers the step that it was typed for, or else the step that the card shows."""
    say, payload, text = action.txn.say, action.request.payload, incoming.text
    form = FormAction.of(action, surface)
    if form and (filled := form.fill_field(text)):
        return filled
    action.authorize(Verb.REPLY)
    if not payload.allow_reply:
        return notice(say("chat.use_the_buttons", **action.kind.facts), refused=True, private=False)
    if not text.strip():
        return notice(say("chat.text_only"), refused=True, private=False)
    if step is None:
        step = action.shown_draft().step
    result = action.kind.read_text_reply(payload, action.own_draft(), step, text, say)
    reaction = answer_or_save_draft(action, result)
    if isinstance(result, Response) and (said := _pass_to_conversation(action, surface, incoming)):
        return said
    # The card itself shows that the text was accepted, so a notice would only be noise.
    return reaction if reaction.refused else Reaction()


def _pass_to_conversation(
    action: CardAction, surface: Surface, incoming: IncomingMessage
) -> Reaction | None:
    return send_to_conversation(action.txn, replace(incoming, card=action.request), surface)
