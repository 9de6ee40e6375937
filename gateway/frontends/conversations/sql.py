"""The messages in which a session's output was posted, so that a reply to one finds it."""

from sqlalchemy import Connection, or_, select

from gateway.frontends.turns.model import Session
from gateway.infra.db.schema import bot_replies, sessions
from gateway.infra.db.statements import upsertable
from gateway.model.chats import Chat, Message


class BotReplies:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def add(self, message: Message, session_id: str, post_key: str) -> None:
        chat = message.chat
        place = {"bot": chat.bot, "chat": chat.id, "id": message.id, "thread": chat.thread}
        row = {**place, "session_id": session_id, "post_key": post_key}
        self._db.execute(upsertable(self._db, bot_replies).values(row).on_conflict_do_nothing())

    def has(self, session_id: str, post_key: str) -> bool:
        wanted = (bot_replies.c.session_id == session_id, bot_replies.c.post_key == post_key)
        return self._db.scalar(select(bot_replies.c.id).where(*wanted).limit(1)) is not None

    def sessions_at(self, chat: Chat, message_id: str) -> list[Session]:
        """The sessions that posted this message or in its thread, the newest first."""
        posters = select(bot_replies.c.session_id).where(
            bot_replies.c.bot == chat.bot,
            bot_replies.c.chat == chat.id,
            or_(bot_replies.c.id == message_id, bot_replies.c.thread == message_id),
        )
        query = select(sessions.c.record).where(sessions.c.id.in_(posters))
        records = self._db.scalars(query.order_by(sessions.c.seq.desc()))
        return [Session.from_stored(record) for record in records]
