"""Keeping each posted card's reminder, and owing a nudge when its time comes.

Every function here takes a pending request that this transaction has locked.
"""

from dataclasses import replace

from gateway.model.clock import after
from gateway.model.copies import Copy
from gateway.model.jobs import Job, JobKind, Priority
from gateway.model.reminders import Reminder, Reminders
from gateway.model.requests import Request
from gateway.rules.reminders import when_due
from gateway.services import posting
from gateway.services.ledger import Ledger, new_job_id


def start(ledger: Ledger, request: Request, copy: Copy) -> None:
    """The wait begins when the card is there to be seen."""
    if cadence := request.rules.cadence:
        _keep(ledger, request, {copy.id: Reminder(next_at=after(ledger.now, cadence.every_ms))})


def nudge_where_due(ledger: Ledger, request: Request) -> Request:
    changed = {}
    for copy in posting.current_copies(ledger, request):
        reminder = request.reminders.by_copy.get(copy.id)
        if reminder and reminder.next_at and reminder.next_at <= ledger.now:
            changed[copy.id] = when_due(request, copy.chat, reminder, ledger.config, ledger.now)
            if changed[copy.id].sent > reminder.sent:
                _owe_nudge(ledger, copy, changed[copy.id].sent)
    return _keep(ledger, request, changed)


def is_latest(request: Request, job: Job) -> bool:
    """Of the nudges that pile up behind an outage, only the last is worth sending."""
    reminder = request.reminders.by_copy.get(job.target)
    return reminder is not None and job.body == {"number": reminder.sent}


def _owe_nudge(ledger: Ledger, copy: Copy, number: int) -> None:
    job = Job(
        id=new_job_id(),
        kind=JobKind.NUDGE,
        target=copy.id,
        lane=posting.lane_of(copy),
        request_id=copy.request_id,
        created_at=ledger.now,
        body={"number": number},
        priority=Priority.NUDGE,
    )
    ledger.enqueue(job)


def _keep(ledger: Ledger, request: Request, changed: dict[str, Reminder]) -> Request:
    request = replace(request, reminders=Reminders(by_copy=request.reminders.by_copy | changed))
    ledger.tx.requests.save(request)
    return request
