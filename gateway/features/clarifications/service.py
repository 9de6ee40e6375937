"""Turning clarifications off, skipping them when they are, and noting one that is abandoned."""

from gateway.core.transaction import Transaction
from gateway.features.clarifications.logic import reason_to_ask_nobody
from gateway.features.preferences.sql import StoredPreferences
from gateway.model.actors import Actor, PersonActor
from gateway.model.brain import STOP_ASKING
from gateway.model.chats import Chat, CopyState
from gateway.model.errors import InvalidResponseError
from gateway.model.events import Step, StepType
from gateway.model.jobs import JobKind, Priority
from gateway.model.requests import Request
from gateway.model.responses import Response
from gateway.model.settings import Person


def reason_to_waive(txn: Transaction, request: Request) -> str | None:
    """Why a new request should take its fallback without asking anyone, if it should."""

    def wants_asking(person: Person) -> bool:
        return StoredPreferences(txn.db).wants_clarifications(person, txn.config)

    return reason_to_ask_nobody(request, txn.config, wants_asking)


def apply_stop_asking(txn: Transaction, request: Request, actor: Actor, response: Response) -> None:
    """Turn clarifications off for whoever pressed, even if the question was for someone else."""
    if request.payload.intent is None or response.action_id != STOP_ASKING:
        return
    if not isinstance(actor, PersonActor):
        message = "Only a person has a setting to turn off. Send best_judgment instead."
        raise InvalidResponseError(message, param="actionId")
    StoredPreferences(txn.db).set_clarifications(actor.person, wanted=False)


def enqueue_abandoned_notice(txn: Transaction, request: Request, step: Step) -> None:
    """Tell each chat that was shown the unanswered question, and the chat where the work is."""
    if not request.payload.intent or step.type not in (StepType.CANCELLED, StepType.EXPIRED):
        return
    deliveries, context = txn.deliveries, request.context
    sent = (
        delivery
        for delivery in deliveries.of_request(request.id)
        if delivery.sends and not delivery.destination.waits_for
    )
    chats = [delivery.chat for delivery in sent if delivery.state is not CopyState.REFUSED]
    if context.chat and not context.business:
        chats.append(Chat.parse(context.chat))
    for chat in dict.fromkeys(map(deliveries.following_moves, chats)):
        txn.enqueue_in_chat(JobKind.ABANDONMENT, request, chat, str(chat), Priority.AFTER_CARDS)
