"""The nudges that were posted, so that a reply to one can answer its card."""

from sqlalchemy import Connection, select

from gateway.model.chats import Message
from gateway.store.schema import nudges
from gateway.store.statements import upsertable


class Nudges:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def add(self, nudge: Message, copy_id: str) -> None:
        row = {"bot": nudge.chat.bot, "chat": nudge.chat.id, "id": nudge.id, "copy_id": copy_id}
        self._db.execute(upsertable(self._db, nudges).values(row).on_conflict_do_nothing())

    def copy_id_of(self, nudge: Message) -> str | None:
        in_chat = (nudges.c.bot == nudge.chat.bot, nudges.c.chat == nudge.chat.id)
        query = select(nudges.c.copy_id).where(*in_chat, nudges.c.id == nudge.id)
        copy_id: str | None = self._db.scalar(query)
        return copy_id
