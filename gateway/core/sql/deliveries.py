"""What is stored about chats: each request's cards, their messages, and people's input so far.

The table of card deliveries is named `copies`.
"""

import json
from dataclasses import asdict
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    bindparam,
    exists,
    func,
    insert,
    or_,
    select,
    update,
)

from gateway.infra.db.prepared import Prepared
from gateway.infra.db.schema import chat_moves, copies, drafts, messages, requests, seen_updates
from gateway.infra.db.statements import upsertable
from gateway.model.chats import (
    Awaited,
    CardDelivery,
    Chat,
    CopyState,
    Destination,
    FileDelivery,
    FileState,
    Message,
    Posted,
)
from gateway.model.requests import Status
from gateway.model.responses import Draft

_GET = select(copies).where(copies.c.id == bindparam("copy_id"))
_OF_REQUEST = Prepared(
    select(copies).where(copies.c.request_id == bindparam("id")).order_by(copies.c.seq)
)
_UPDATE = update(copies).where(copies.c.id == bindparam("copy_id"))
_IS_OPEN = requests.c.status == Status.PENDING.value
IS_LIVE = _IS_OPEN & (copies.c.stage == requests.c.stage) & ~copies.c.withdrawn


class CardDeliveries:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def get(self, card_id: str) -> CardDelivery | None:
        row = self._db.execute(_GET, {"copy_id": card_id}).first()
        return _delivery_from(row) if row else None

    def of_request(self, request_id: str) -> list[CardDelivery]:
        return [_delivery_from(row) for row in _OF_REQUEST.rows(self._db, {"id": request_id})]

    def open_in(self, chat: Chat) -> list[CardDelivery]:
        """The cards of pending requests in any thread of this chat."""
        in_chat = (copies.c.bot == chat.bot, copies.c.chat == chat.id)
        query = select(copies).join(requests).where(*in_chat, _IS_OPEN).order_by(requests.c.seq)
        return [_delivery_from(row) for row in self._db.execute(query)]

    def refused_and_open(self, most: int) -> list[CardDelivery]:
        """The refused cards that could still be posted, newest first."""
        refused = (copies.c.state == CopyState.REFUSED.value, IS_LIVE)
        query = select(copies).join(requests).where(*refused).order_by(copies.c.seq.desc())
        return [_delivery_from(row) for row in self._db.execute(query.limit(most))]

    def add(self, delivery: CardDelivery) -> None:
        identity = {"id": delivery.id, "request_id": delivery.request_id}
        self._db.execute(insert(copies), {**identity, **_delivery_values(delivery)})

    def save(self, delivery: CardDelivery) -> None:
        self._db.execute(_UPDATE, {"copy_id": delivery.id, **_delivery_values(delivery)})

    def record_move(self, chat: Chat, new_id: str) -> None:
        move = {"bot": chat.bot, "old_id": chat.id, "new_id": new_id}
        self._db.execute(upsertable(self._db, chat_moves).values(move).on_conflict_do_nothing())

    def following_moves(self, chat: Chat) -> Chat:
        """The chat under its new id, if the platform has given it one."""
        is_move = (chat_moves.c.bot == chat.bot, chat_moves.c.old_id == chat.id)
        new_id = self._db.scalar(select(chat_moves.c.new_id).where(*is_move))
        return Chat(chat.bot, new_id, chat.thread) if new_id else chat


def _delivery_values(delivery: CardDelivery) -> dict[str, Any]:
    awaited = {it.target: it.mention for it in delivery.awaited}
    return {
        "bot": delivery.chat.bot,
        "chat": delivery.chat.id,
        "thread": delivery.chat.thread,
        "stage": delivery.stage,
        "names_source": delivery.destination.names_source,
        "detour": delivery.destination.detour,
        "waits_for": delivery.destination.waits_for,
        "state": delivery.state.value,
        "sends": delivery.sends,
        "last_error": delivery.last_error,
        "files": json.dumps(list(map(asdict, delivery.files))) if delivery.files else None,
        "draft_by": delivery.draft_by,
        "withdrawn": delivery.withdrawn,
        "awaited": json.dumps(awaited) if awaited else None,
        "on_demand": delivery.on_demand,
    }


def _delivery_from(row: Row[*tuple[Any, ...]]) -> CardDelivery:
    awaited = json.loads(row.awaited or "{}")
    return CardDelivery(
        id=row.id,
        request_id=row.request_id,
        destination=Destination(
            Chat(row.bot, row.chat, row.thread), row.names_source, row.detour, row.waits_for
        ),
        stage=row.stage,
        state=CopyState(row.state),
        sends=row.sends,
        last_error=row.last_error,
        files=tuple(map(_file_from, json.loads(row.files or "[]"))),
        draft_by=row.draft_by,
        withdrawn=row.withdrawn,
        awaited=tuple(Awaited(target, mention) for target, mention in awaited.items()),
        on_demand=row.on_demand,
        summary_id=row.summary_id,
    )


def _file_from(stored: dict[str, Any]) -> FileDelivery:
    state = FileState(stored["state"])
    return FileDelivery(stored["key"], state, stored["tries"], stored["parts"], stored["link"])


class Messages:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def get(self, chat: Chat, message_id: str) -> Posted | None:
        found = self._where(*_in_chat(chat), messages.c.id == message_id)
        return found[0] if found else None

    def of_delivery(self, card_id: str) -> list[Posted]:
        return self._where(messages.c.copy_id == card_id)

    def newest_id(self, chat: Chat) -> str | None:
        """On a platform whose ids count up."""
        query = select(messages.c.id).where(*_in_chat(chat))
        query = query.order_by(func.length(messages.c.id).desc(), messages.c.id.desc())
        newest: str | None = self._db.scalar(query.limit(1))
        return newest

    def in_thread(self, chat: Chat, root: str) -> list[Posted]:
        """The root, if it is a card, and the cards under it."""
        return self._where(*_in_chat(chat), or_(messages.c.id == root, messages.c.thread == root))

    def open_for(self, bot: str) -> list[Posted]:
        with_requests = messages.join(copies).join(requests)
        query = select(messages).select_from(with_requests).where(messages.c.bot == bot, _IS_OPEN)
        return [_posted_from(row) for row in self._db.execute(query)]

    def inputs_open_to(self, chat: Chat, update_id: str) -> list[str]:
        """The ids of the input requests shown in this chat that are open or saw this update."""
        has_seen = exists().where(
            seen_updates.c.request_id == requests.c.id,
            seen_updates.c.bot == chat.bot,
            seen_updates.c.update_id == update_id,
        )
        query = select(requests.c.id).select_from(messages.join(copies).join(requests))
        query = query.where(*_in_chat(chat), requests.c.kind == "input", or_(_IS_OPEN, has_seen))
        return list(self._db.scalars(query.distinct().order_by(requests.c.id)))

    def save(self, posted: Posted) -> None:
        chat = posted.message.chat
        statement = upsertable(self._db, messages).values(
            bot=chat.bot,
            chat=chat.id,
            id=posted.message.id,
            thread=chat.thread,
            copy_id=posted.card_id,
            shows=posted.shows,
        )
        key = list(messages.primary_key)
        self._db.execute(
            statement.on_conflict_do_update(index_elements=key, set_={"shows": posted.shows})
        )

    def _where(self, *conditions: ColumnElement[bool]) -> list[Posted]:
        return [_posted_from(row) for row in self._db.execute(select(messages).where(*conditions))]


def _in_chat(chat: Chat) -> tuple[ColumnElement[bool], ...]:
    return (messages.c.bot == chat.bot, messages.c.chat == chat.id)


def _posted_from(row: Row[*tuple[Any, ...]]) -> Posted:
    return Posted(row.copy_id, Message(Chat(row.bot, row.chat, row.thread), row.id), row.shows)


class ChatInput:
    """Half-given answers, and the platforms' updates that have been applied already."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def draft(self, request_id: str, person: str | None) -> Draft:
        if person is None:
            return Draft()
        theirs = (drafts.c.request_id == request_id, drafts.c.person == person)
        stored = self._db.scalar(select(drafts.c.draft).where(*theirs))
        return Draft.from_stored(stored) if stored else Draft()

    def save_draft(self, request_id: str, person: str, draft: Draft) -> None:
        stored = draft.model_dump_json()
        statement = upsertable(self._db, drafts).values(
            request_id=request_id, person=person, draft=stored
        )
        key = list(drafts.primary_key)
        self._db.execute(
            statement.on_conflict_do_update(index_elements=key, set_={"draft": stored})
        )

    def has_seen(self, request_id: str, bot: str, update_id: str) -> bool:
        seen = select(seen_updates.c.bot).filter_by(
            request_id=request_id, bot=bot, update_id=update_id
        )
        return self._db.scalar(seen) is not None

    def mark_seen(self, request_id: str, bot: str, update_id: str) -> bool:
        """Note that an update touched this request. False if it had already."""
        statement = upsertable(self._db, seen_updates).values(
            request_id=request_id, bot=bot, update_id=update_id
        )
        noted = self._db.execute(statement.on_conflict_do_nothing().returning(seen_updates.c.bot))
        return noted.first() is not None
