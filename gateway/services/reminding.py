"""Keeping each posted card's reminder, and owing a nudge when its time comes.

Every function here takes a pending request that this transaction has locked.
"""

from dataclasses import replace

from gateway.model.copies import Copy
from gateway.model.jobs import JobKind, Priority
from gateway.model.reminders import Reminder, Reminders
from gateway.model.requests import Request
from gateway.rules.reminders import once_seen, when_due
from gateway.services import posting
from gateway.services.ledger import Ledger


def start(ledger: Ledger, request: Request, copy: Copy) -> None:
    """Wait for the next reminder: the copy, or a nudge under it, has just been posted."""
    if cadence := request.rules.cadence:
        earlier = request.reminders.by_copy.get(copy.id)
        sent = earlier.sent if earlier else 0
        _keep(ledger, request, {copy.id: once_seen(cadence, sent, ledger.now)})


def nudge_where_due(ledger: Ledger, request: Request) -> Request:
    changed = {}
    for copy in posting.current_copies(ledger, request):
        reminder = request.reminders.by_copy.get(copy.id)
        if reminder and reminder.next_at and reminder.next_at <= ledger.now:
            changed[copy.id] = when_due(request, copy.chat, reminder, ledger.config, ledger.now)
            if changed[copy.id].sent > reminder.sent:
                ledger.owe_in_chat(JobKind.NUDGE, request.id, copy.chat, copy.id, Priority.NUDGE)
    return _keep(ledger, request, changed)


def _keep(ledger: Ledger, request: Request, changed: dict[str, Reminder]) -> Request:
    request = replace(request, reminders=Reminders(by_copy=request.reminders.by_copy | changed))
    ledger.tx.requests.save(request)
    return request
