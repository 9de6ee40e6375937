"""The messages that show comments under a card."""

from dataclasses import dataclass

from sqlalchemy import Connection, select, update

from gateway.infra.db.schema import comment_messages as shown
from gateway.infra.db.statements import upsertable
from gateway.model.chats import Message


@dataclass(frozen=True, slots=True)
class CommentPart:
    """One message's worth of a comment, under one copy of its card."""

    card_id: str
    position: int  # of the comment on its request
    number: int = 0  # a long comment has several parts


class CommentMessages:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def begin(self, part: CommentPart) -> None:
        """Note that it is about to be posted, so that after a crash we know to look for it."""
        row = {"copy_id": part.card_id, "position": part.position, "part": part.number}
        self._db.execute(upsertable(self._db, shown).values(row).on_conflict_do_nothing())

    def finish(self, part: CommentPart, message: Message) -> None:
        where = {"bot": message.chat.bot, "chat": message.chat.id, "message_id": message.id}
        row = update(shown).filter_by(
            copy_id=part.card_id, position=part.position, part=part.number
        )
        self._db.execute(row.values(where))

    def latest(self, card_id: str) -> tuple[CommentPart, bool] | None:
        """The last part that was begun under this card, and whether it is known to be posted."""
        query = select(shown).filter_by(copy_id=card_id)
        query = query.order_by(shown.c.position.desc(), shown.c.part.desc()).limit(1)
        row = self._db.execute(query).first()
        if row is None:
            return None
        return CommentPart(card_id, row.position, row.part), row.message_id is not None

    def shown_by(self, message: Message) -> CommentPart | None:
        query = select(shown).filter_by(
            bot=message.chat.bot, chat=message.chat.id, message_id=message.id
        )
        row = self._db.execute(query).first()
        return CommentPart(row.copy_id, row.position, row.part) if row else None
