"""The reminders that were posted, so that a reply to one can answer its card.

Their table is named `nudges`.
"""

from sqlalchemy import Connection, select

from gateway.infra.db.schema import nudges
from gateway.infra.db.statements import upsertable
from gateway.model.chats import Message


class ReminderMessages:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def add(self, reminder: Message, card_id: str) -> None:
        row = {
            "bot": reminder.chat.bot,
            "chat": reminder.chat.id,
            "id": reminder.id,
            "copy_id": card_id,
        }
        self._db.execute(upsertable(self._db, nudges).values(row).on_conflict_do_nothing())

    def card_id_of(self, reminder: Message) -> str | None:
        in_chat = (nudges.c.bot == reminder.chat.bot, nudges.c.chat == reminder.chat.id)
        query = select(nudges.c.copy_id).where(*in_chat, nudges.c.id == reminder.id)
        card_id: str | None = self._db.scalar(query)
        return card_id
