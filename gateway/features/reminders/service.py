"""Timing the reminders under each posted card, and queueing one when it is due.

Every function here takes a request that this transaction has locked.
"""

from dataclasses import replace

from gateway.core import posting
from gateway.core.transaction import Transaction
from gateway.features.reminders.logic import after_posting, when_due
from gateway.model.chats import CardDelivery, CopyState
from gateway.model.events import Step, StepType
from gateway.model.jobs import JobKind, Priority
from gateway.model.requests import Reminder, Reminders, Request


def start_reminders(txn: Transaction, request: Request, step: Step) -> None:
    """The wait for a card's first reminder begins when the card is posted.

    A copy that someone brought up gets none, as the request's own cards remind them already.
    """
    if step.type is not StepType.DELIVERED or not (request.pending and request.rules.cadence):
        return
    for delivery in posting.current_deliveries(txn, request):
        is_shown = delivery.state is CopyState.POSTED and not delivery.destination.waits_for
        if is_shown and not delivery.on_demand and delivery.id not in request.reminders.by_copy:
            request = wait_for_next_reminder(txn, request, delivery)


def enqueue_due_reminders(txn: Transaction, request: Request) -> Request:
    next_at = request.reminders.next_at
    if not request.pending or next_at is None or txn.now < next_at:
        return request
    changed = {}
    for delivery in posting.current_deliveries(txn, request):
        reminder = request.reminders.by_copy.get(delivery.id)
        if reminder and reminder.next_at and reminder.next_at <= txn.now:
            changed[delivery.id] = when_due(request, delivery.chat, reminder, txn.config, txn.now)
            if changed[delivery.id].sent > reminder.sent:
                txn.enqueue_in_chat(
                    JobKind.REMINDER, request, delivery.chat, delivery.id, Priority.REMINDER
                )
    return _save(txn, request, changed)


def wait_for_next_reminder(txn: Transaction, request: Request, delivery: CardDelivery) -> Request:
    """The card, or a reminder under it, has just been posted."""
    cadence = request.rules.cadence
    if cadence is None:
        return request
    earlier = request.reminders.by_copy.get(delivery.id)
    sent = earlier.sent if earlier else 0
    return _save(txn, request, {delivery.id: after_posting(cadence, sent, txn.now)})


def _save(txn: Transaction, request: Request, changed: dict[str, Reminder]) -> Request:
    request = replace(request, reminders=Reminders(by_copy=request.reminders.by_copy | changed))
    txn.requests.save(request)
    return request
