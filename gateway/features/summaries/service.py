"""Folding an asker's waiting cards into a summary, and taking one out again.

Only jobs in a chat's queue fold cards or change a summary, and those run one at a time.
"""

from dataclasses import replace
from datetime import timedelta

from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.summaries.model import Summary
from gateway.features.summaries.sql import Summaries
from gateway.model.chats import CardDelivery, Chat
from gateway.model.jobs import NO_REQUEST, JobKind, Priority, chat_queue
from gateway.model.tokens import new_id

MOST_WAITING = 20
_MOST_FOLDED_AT_ONCE = 2000
# After this long a summary has scrolled out of sight, so a new flood gets a new one.
_SAME_FLOOD = timedelta(minutes=10)


def is_flooded(tables: Tables, chat: Chat, asker: str) -> bool:
    return len(Summaries(tables.db).waiting(chat, asker, MOST_WAITING + 1)) > MOST_WAITING


def fold_flood(txn: Transaction, chat: Chat, asker: str) -> None:
    summaries = Summaries(txn.db)
    summary = summaries.added_to_since(chat, asker, txn.now - _SAME_FLOOD)
    if summary is None:
        summary = Summary(new_id(), chat, asker, txn.now)
        summaries.add(summary)
    fold_waiting(txn, summary)
    redraw(txn, summary, Priority.EDIT)


def fold_waiting(txn: Transaction, summary: Summary) -> None:
    summaries = Summaries(txn.db)
    if cards := summaries.waiting(summary.chat, summary.asker, _MOST_FOLDED_AT_ONCE):
        summaries.fold(summary.id, cards)
        summaries.save(replace(summary, folded_at=txn.now))


def unfold(txn: Transaction, delivery: CardDelivery) -> None:
    """The count is mended last, so that many closings cost the chat one edit."""
    summaries = Summaries(txn.db)
    summaries.unfold(delivery.id)
    if delivery.summary_id and (summary := summaries.get(delivery.summary_id)):
        redraw(txn, summary, Priority.AFTER_CARDS)


def redraw(txn: Transaction, summary: Summary, priority: Priority) -> None:
    queue_name = chat_queue(summary.chat)
    if not txn.outbox.has_waiting(queue_name, summary.asker, priority, summary.id):
        txn.enqueue(
            JobKind.SUMMARY,
            summary.id,
            queue_name,
            NO_REQUEST,
            priority=priority,
            asker=summary.asker,
        )
