"""What people type for a card, in a reply or a dialog: whether it answers, or only comments."""

import re
from dataclasses import replace

from gateway.core.cards.buttons import ButtonData, TextButton
from gateway.core.cards.fitting import notice
from gateway.core.context import AppContext
from gateway.core.deliveries import PostsInFlight
from gateway.core.logic.access import check_access
from gateway.core.transaction import Transaction
from gateway.features.comments.logic import invites_a_secret
from gateway.features.comments.replies import takes_text_as_answer
from gateway.frontends.chat.actions import CardAction
from gateway.frontends.chat.forms import FormAction
from gateway.frontends.chat.presses import (
    answer_or_save_draft,
    lock_card,
    use_button,
    write_or_refuse,
)
from gateway.frontends.chat.prompts import TEXT_FIELD, comment, take_text
from gateway.frontends.chat.replied_to import RepliedTo, find_replied_to
from gateway.frontends.chat.sql import ReplyPrompts
from gateway.frontends.conversations.model import IncomingMessage
from gateway.frontends.conversations.service import send_to_conversation
from gateway.model.actors import PersonActor
from gateway.model.chats import Message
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
    replied_to = await find_replied_to(ctx, surface, in_flight, reply)
    if replied_to.cards:
        return await write_or_refuse(
            ctx, lambda txn: _apply_reply(txn, surface, reply, actor, replied_to)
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
        text = "".join(submission.entries.get(TEXT_FIELD, ()))
        if button := data.text_button:
            return take_text(action, button, text, in_chat=False)
        # What is typed into a dialog counts as written in the card's thread.
        card = submission.card
        thread = replace(card.chat, thread=card.chat.thread or card.id)
        incoming = IncomingMessage(submission.update_id, actor, Message(thread, card.id), text)
        return _answer_with_text(action, surface, incoming, data.reply_step)

    return await use_button(ctx, in_flight, submission, actor, submit)


# Which card the text is for


def _apply_reply(
    txn: Transaction,
    surface: Surface,
    reply: Reply,
    actor: PersonActor | None,
    replied_to: RepliedTo,
) -> Reaction:
    locked = [lock_card(txn, delivery, replied_to.card) for delivery in replied_to.cards]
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
        return _reply_to_one_of(actions, surface, reply, replied_to)
    if any(request.pending for request in requests):
        return notice(txn.say("chat.anonymous"), refused=True, private=False)
    return Reaction()


def _reply_to_one_of(
    actions: list[CardAction], surface: Surface, reply: Reply, replied_to: RepliedTo
) -> Reaction:
    could_answer = any(check_access(it.request, it.actor, Verb.REPLY) is None for it in actions)
    action, *others = actions
    request = action.request
    # People are talking among themselves.
    if not could_answer and (others or reply.mentions or not request.pending):
        return Reaction()
    if others:
        return Reaction() if reply.mentions else action.refuse("chat.which_card")
    if button := _prompted_button(action, surface, reply, replied_to):
        return take_text(action, button, _with_names(action, reply), in_chat=True)
    incoming = IncomingMessage.replying(reply, action.actor)
    if request.resolution and (reaction := _pass_to_conversation(action, surface, incoming)):
        return reaction
    if replied_to.prompt or replied_to.comment or _is_for_someone_else(action, surface, reply):
        for_asker = not reply.mentions and _is_the_askers_comment(request, replied_to)
        return comment(action, _with_names(action, reply), for_asker=for_asker, in_chat=True)
    if could_answer and len(reply.text) > LONGEST_TEXT:
        words = action.txn.say("chat.too_long", length=len(reply.text), most=LONGEST_TEXT)
        return notice(words, refused=True, private=False)
    form = FormAction.of(action, surface)
    if form and (filled := form.fill_field(reply.text)):
        return filled
    if not (takes_text_as_answer(request) or invites_a_secret(request)):
        return comment(action, reply.text, for_asker=True, in_chat=True)
    return _answer_with_text(action, surface, incoming, step=None)


# What the text is: a reason, a question, a comment or an answer


def _prompted_button(
    action: CardAction, surface: Surface, reply: Reply, replied_to: RepliedTo
) -> TextButton | None:
    """The button for which this person was asked to give text, if this is that text."""
    if prompt := replied_to.prompt:
        return prompt.button if prompt.person == action.actor.name else None
    if surface.has_dialogs or replied_to.comment or reply.mentions or not action.request.pending:
        return None
    # They may have missed the prompt, and replied to the card.
    prompt = ReplyPrompts(action.txn.db).open_for(action.delivery.id, action.actor.name)
    if prompt is None:
        return None
    # A forgotten prompt must not turn a comment, or the value of a field, into a denial.
    would_answer = takes_text_as_answer(action.request) and not action.own_draft().filling
    return prompt.button if would_answer or prompt.button is not TextButton.REASON else None


def _is_for_someone_else(action: CardAction, surface: Surface, reply: Reply) -> bool:
    if not reply.mentions:
        return False
    form = FormAction.of(action, surface)
    return not (form and form.awaits_free_text)


def _is_the_askers_comment(request: Request, replied_to: RepliedTo) -> bool:
    shown = replied_to.comment
    return shown is not None and bool(request.comments[shown.position].from_asker)


def _with_names(action: CardAction, reply: Reply) -> str:
    """A platform may write a mention as a user id, which means nothing in another chat."""
    config, platform = action.txn.config, action.actor.surface

    def named(mention: re.Match[str]) -> str:
        if mention[1] not in reply.mentions:
            return mention[0]
        name = config.account_holder(platform, mention[1]).name
        return f"@{name}" if config.listed(name) else mention[0]

    return re.sub(r"@(\w+)", named, reply.text)


def _answer_with_text(
    action: CardAction, surface: Surface, incoming: IncomingMessage, step: int | None
) -> Reaction:
    """The text answers the step that it was typed for, or else the step that the card shows."""
    say, payload, text = action.txn.say, action.request.payload, incoming.text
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
