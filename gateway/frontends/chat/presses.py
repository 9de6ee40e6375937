"""Checking a press, from the adapter's call to its refusal or its answer.

Anyone in a group can press a button, and a button's data can be forged. So every press must:

1. belong to a card that the gateway sent (`find_delivery`),
2. not be a repeat of one that the platform has sent before (`use_button`),
3. come while the request is open (`_press`), and
4. come from someone who may do what the button does (`authorize`, which the API also uses).

Steps 3 and 4 refuse by raising `TurnedAwayError`, which `write_or_refuse` turns into a notice.
"""

from collections.abc import Callable
from dataclasses import replace

from gateway.core import deliveries, posting
from gateway.core.cards.buttons import (
    CANCEL,
    ESCALATE,
    SEND_LINK,
    ButtonData,
    FormButton,
    FormCode,
    reply_code,
)
from gateway.core.cards.fitting import notice
from gateway.core.cards.lines import headline
from gateway.core.context import AppContext
from gateway.core.decisions import apply_cancel, apply_escalate, check_pending
from gateway.core.deliveries import PostsInFlight
from gateway.core.kinds.base import OpenPage, Progress
from gateway.core.logic.tiers import may_escalate
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.flows.answer_request import apply_answer
from gateway.frontends.chat.actions import CardAction
from gateway.frontends.chat.forms import FormAction
from gateway.frontends.chat.prompts import TEXT_FIELD, ask_for_text
from gateway.model.actors import PersonActor
from gateway.model.cards import Card, Quoted, Said, Span
from gateway.model.chats import CardDelivery, Chat, Message
from gateway.model.errors import TurnedAwayError
from gateway.model.requests import Request, Verb
from gateway.model.responses import Handover, Response
from gateway.ports.desk import Press, Prompt, PromptField, Reaction, Shape, Submission
from gateway.ports.surface import Surface


async def handle_press(
    ctx: AppContext, surface: Surface, in_flight: PostsInFlight, press: Press, actor: PersonActor
) -> Reaction:
    return await use_button(
        ctx, in_flight, press, actor, lambda action, data: _press(action, data, surface)
    )


async def use_button(
    ctx: AppContext,
    in_flight: PostsInFlight,
    update: Press | Submission,
    actor: PersonActor,
    act: Callable[[CardAction, ButtonData], Reaction],
) -> Reaction:
    """Find the button's card, lock its request, and call `act` unless the update is a repeat."""
    data = ButtonData.parse(update.data)
    found = await find_delivery(ctx, in_flight, update.card, data) if data else None
    if data is None or found is None:
        return notice(ctx.say("chat.unknown_button"), refused=True)

    def act_once(txn: Transaction) -> Reaction:
        request, delivery = lock_card(txn, found, update.card)
        if not txn.chat_input.mark_seen(request.id, update.card.chat.bot, update.update_id):
            return Reaction()
        return act(CardAction(txn, request, delivery, actor), data)

    return await write_or_refuse(ctx, act_once)


def _press(action: CardAction, data: ButtonData, surface: Surface) -> Reaction:
    """Do what the button says. Each `apply_` function authorizes the person itself."""
    txn, request = action.txn, action.request
    # The card is there for all to see, so anyone who presses late may know the outcome.
    check_pending(txn, request)
    if (form := FormAction.of(action, surface)) and (code := FormCode.parse(data.code)):
        action.authorize(Verb.APPROVE if code.act is FormButton.APPROVE else form.request_form.verb)
        return form.press(code)
    if data.code == CANCEL and request.payload.cancellable:
        return action.confirm(apply_cancel(txn, request, action.actor, None))
    if data.code == ESCALATE and request.rules.is_routed:
        return _escalate(action)
    if data.code == SEND_LINK and (link := action.kind.personal_link(request.payload)):
        action.authorize(Verb.ANSWER)
        return _send_personal_link(action, link)
    if button := data.text_button:
        return ask_for_text(action, button, surface)
    if data.reply_step is not None and request.payload.allow_reply:
        action.authorize(Verb.REPLY)
        return Reaction(prompt=_reply_dialog(action, data.reply_step))
    choice = action.kind.choose(request.payload, action.own_draft(), data.code, txn.say)
    if choice is None:
        return action.refuse("chat.unknown_button")
    if isinstance(choice, OpenPage):
        return action.send_inbox_link(choice)
    return answer_or_save_draft(action, choice)


def answer_or_save_draft(action: CardAction, result: Response | Progress) -> Reaction:
    """A whole response answers the request. Part of one is saved, and the card shows it."""
    txn, request, actor = action.txn, action.request, action.actor
    if isinstance(result, Response):
        return action.confirm(apply_answer(txn, request, actor, result))
    action.authorize(Verb.ANSWER)
    txn.chat_input.save_draft(request.id, actor.name, result.draft)
    delivery = replace(action.delivery, draft_by=actor.name)
    txn.deliveries.save(delivery)
    posting.redraw(txn, request, delivery)
    return notice(result.notice, refused=not result.accepted)


async def write_or_refuse(ctx: AppContext, work: Callable[[Transaction], Reaction]) -> Reaction:
    """A refusal is committed to the timeline, and only the person who acted is told of it."""
    try:
        return await ctx.write(work)
    except TurnedAwayError as refusal:
        return notice(refusal.message, refused=True)


# Finding the card


async def find_delivery(
    ctx: AppContext, in_flight: PostsInFlight, message: Message, data: ButtonData | None
) -> CardDelivery | None:
    """The card that a message shows. A quick press can arrive before its post is recorded."""

    def look(tables: Tables) -> CardDelivery | None:
        return _delivery_shown_by(tables, message, data)

    if found := await ctx.read(look):
        return found
    await in_flight.recorded(message.chat.bot)
    return await ctx.read(look)


def _delivery_shown_by(
    tables: Tables, message: Message, data: ButtonData | None
) -> CardDelivery | None:
    """Button data can be forged, so it must agree with what is stored about the message."""
    if known := tables.messages.get(message.chat, message.id):
        agrees = data is None or data.card_id == known.card_id
        return tables.deliveries.get(known.card_id) if agrees else None
    delivery = tables.deliveries.get(data.card_id) if data else None
    if delivery and _may_have_a_duplicate_in(tables, delivery, message.chat):
        return delivery
    return None


def _may_have_a_duplicate_in(tables: Tables, delivery: CardDelivery, chat: Chat) -> bool:
    """If the platform's answer to a post was lost, the chat has a message that is not stored."""
    known = tables.messages.of_delivery(delivery.id)
    sent_to = {delivery.chat.id, *(posted.message.chat.id for posted in known)}
    return delivery.chat.bot == chat.bot and chat.id in sent_to and delivery.sends > len(known)


def lock_card(
    txn: Transaction, found: CardDelivery, message: Message | None
) -> tuple[Request, CardDelivery]:
    """Lock the card's request. A duplicate card is recorded, so that later edits reach it too."""
    request, delivery = deliveries.lock_delivery(txn, found)
    txn.pressed.add(request.id)
    if message and txn.messages.get(message.chat, message.id) is None:
        deliveries.adopt_duplicate(txn, request, delivery, message)
        return deliveries.lock_delivery(txn, delivery)  # recording it changed both
    return request, delivery


# The buttons that do not answer


def _escalate(action: CardAction) -> Reaction:
    txn, request = action.txn, action.request
    # A double tap must not send the request up two tiers.
    is_stale = not posting.is_live(request, action.delivery)
    if is_stale or not may_escalate(request, txn.config):
        return notice(txn.say("chat.cannot_escalate", stale=is_stale), refused=True)
    apply_escalate(txn, request, action.actor, Handover())
    return notice(txn.say("card.passed_on"))


def _send_personal_link(action: CardAction, link: str) -> Reaction:
    say = action.txn.say
    title = headline(action.request, say)
    message = Card(title, (Quoted((Span(title),)), Said((Span(link, link=True),))))
    return Reaction(say("private.link_sent"), for_presser=message)


def _reply_dialog(action: CardAction, step: int) -> Prompt:
    say = action.txn.say
    steps = len(action.request.payload.questions or ())
    label = say("buttons.dialog_label", step=step + 1, steps=steps, **action.kind.facts)
    return Prompt(
        title=say("buttons.dialog_title"),
        submit=say("buttons.dialog_submit"),
        context=action.dialog_context(),
        fields=(PromptField(TEXT_FIELD, label, Shape.PARAGRAPH),),
        data=str(ButtonData(action.delivery.id, reply_code(step))),
    )
