"""Keeping the names on a request's cards true when the people whom it is put to change."""

from dataclasses import replace

from gateway.core import posting
from gateway.core.transaction import Transaction
from gateway.features.mentions.logic import for_edit
from gateway.model.jobs import JobKind, Priority
from gateway.model.requests import Request


def update_awaited(txn: Transaction, request: Request) -> None:
    """One change can touch a whole backlog, so these edits give way to an asker's other work."""
    for delivery in posting.current_deliveries(txn, request):
        if not delivery.awaited:
            continue
        awaited = for_edit(request, delivery, txn.config)
        if awaited != delivery.awaited:
            txn.deliveries.save(replace(delivery, awaited=awaited))
            txn.enqueue_in_chat(
                JobKind.CARD, request, delivery.chat, delivery.id, Priority.AFTER_CARDS
            )
