"""Summaries, and the cards in them. Such a card is still queued, but has no job in the outbox."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, delete, func, insert, select, update

from gateway.core.sql.deliveries import IS_LIVE
from gateway.core.sql.requests import SELECT_REQUESTS, request_from
from gateway.features.summaries.model import Summary
from gateway.infra.db.schema import copies, outbox, requests, summaries
from gateway.model.chats import Chat, CopyState, Message
from gateway.model.jobs import NEW_CARD_PRIORITIES, JobKind, chat_queue
from gateway.model.requests import Request

_IS_UNTRIED = (
    (copies.c.state == CopyState.QUEUED.value) & (copies.c.sends == 0) & copies.c.files.is_(None)
)
_POSTS_A_CARD = (outbox.c.kind == JobKind.CARD.value) & outbox.c.priority.in_(
    list(map(int, NEW_CARD_PRIORITIES))
)


class Waiting(NamedTuple):
    job_id: str
    card_id: str


class Summaries:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def get(self, summary_id: str) -> Summary | None:
        row = self._db.execute(select(summaries).where(summaries.c.id == summary_id)).first()
        return _summary_from(row) if row else None

    def added_to_since(self, chat: Chat, asker: str, since: datetime) -> Summary | None:
        """In any thread of the chat."""
        query = select(summaries).filter_by(bot=chat.bot, chat=chat.id, asker=asker)
        row = self._db.execute(query.where(summaries.c.folded_at >= since)).first()
        return _summary_from(row) if row else None

    def add(self, summary: Summary) -> None:
        chat = summary.chat
        place = {"bot": chat.bot, "chat": chat.id, "thread": chat.thread}
        row = {"id": summary.id, "asker": summary.asker, **place, **_progress(summary)}
        self._db.execute(insert(summaries), row)

    def save(self, summary: Summary) -> None:
        self._db.execute(update(summaries).filter_by(id=summary.id).values(_progress(summary)))

    def delete(self, summary_id: str) -> None:
        self._db.execute(delete(summaries).filter_by(id=summary_id))

    def waiting(self, chat: Chat, asker: str, most: int) -> list[Waiting]:
        """The asker's cards that wait to be posted in the chat, and have never been tried."""
        theirs = (outbox.c.lane == chat_queue(chat), outbox.c.asker == asker, _POSTS_A_CARD)
        query = (
            select(outbox.c.id, copies.c.id)
            .select_from(outbox.join(copies, copies.c.id == outbox.c.target))
            .join(requests, requests.c.id == copies.c.request_id)
            .where(*theirs, _IS_UNTRIED, copies.c.summary_id.is_(None), IS_LIVE)
        )
        return [Waiting(*row) for row in self._db.execute(query.limit(most))]

    def fold(self, summary_id: str, cards: Collection[Waiting]) -> None:
        """A job that is running ends by itself."""
        card_ids, job_ids = [it.card_id for it in cards], [it.job_id for it in cards]
        self._db.execute(
            update(copies).where(copies.c.id.in_(card_ids)).values(summary_id=summary_id)
        )
        self._db.execute(
            delete(outbox).where(outbox.c.id.in_(job_ids), outbox.c.leased_to.is_(None))
        )

    def unfold(self, card_id: str) -> None:
        self._db.execute(update(copies).filter_by(id=card_id).values(summary_id=None))

    def count_open(self, summary_id: str) -> int:
        query = select(func.count()).select_from(copies.join(requests))
        return self._db.scalar(query.where(copies.c.summary_id == summary_id, IS_LIVE)) or 0

    def open_in(self, summary_id: str, most: int) -> list[tuple[str, Request]]:
        """Each card's id and request. What expires first comes first."""
        query = SELECT_REQUESTS.add_columns(copies.c.id.label("card_id")).join(copies)
        query = query.where(copies.c.summary_id == summary_id, IS_LIVE)
        query = query.order_by(requests.c.expiry_order, requests.c.seq).limit(most)
        return [(row.card_id, request_from(row)) for row in self._db.execute(query)]


def _progress(summary: Summary) -> dict[str, Any]:
    message = summary.message
    return {
        "folded_at": summary.folded_at,
        "maybe_sent": summary.maybe_sent,
        "message_chat": message.chat.id if message else None,
        "message_id": message.id if message else None,
    }


def _summary_from(row: Row[*tuple[Any, ...]]) -> Summary:
    message = None
    if row.message_id:
        message = Message(Chat(row.bot, row.message_chat, row.thread), row.message_id)
    chat = Chat(row.bot, row.chat, row.thread)
    return Summary(row.id, chat, row.asker, row.folded_at, row.maybe_sent, message)
