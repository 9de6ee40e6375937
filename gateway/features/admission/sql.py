"""The admissions table, which has one row for each chat that a bot was added to."""

from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Connection, delete, select, update

from gateway.infra.db.schema import admissions, chat_moves, messages
from gateway.infra.db.statements import lock_name, upsertable
from gateway.model.chats import Chat


class AdmissionState(StrEnum):
    ADMITTED = "admitted"
    WAITING = "waiting"
    REFUSED = "refused"


@dataclass(frozen=True, slots=True)
class Admission:
    """What came of the last time that the bot was added to a chat."""

    chat: Chat
    state: AdmissionState
    update_id: str  # the platform's id for the update that reported the addition
    request_id: str | None = None  # None if no owner was asked, or none has been yet


class Admissions:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def lock(self, chat: Chat) -> None:
        lock_name(self._db, f"admission {chat.bot} {chat.id}")

    def ids_of(self, chat: Chat) -> list[str]:
        """The chat's id, then any that it had before it moved."""
        moved_here = (chat_moves.c.bot == chat.bot, chat_moves.c.new_id == chat.id)
        return [chat.id, *self._db.scalars(select(chat_moves.c.old_id).where(*moved_here))]

    def get(self, chat: Chat) -> Admission | None:
        """A chat that moved keeps the admission that it had."""
        for chat_id in self.ids_of(chat):
            in_chat = (admissions.c.bot == chat.bot, admissions.c.chat == chat_id)
            if row := self._db.execute(select(admissions).where(*in_chat)).first():
                state = AdmissionState(row.state)
                return Admission(Chat(row.bot, row.chat), state, row.update_id, row.request_id)
        return None

    def save(self, admission: Admission) -> None:
        values = {
            "state": admission.state.value,
            "update_id": admission.update_id,
            "request_id": admission.request_id,
        }
        chat = admission.chat
        statement = upsertable(self._db, admissions).values(bot=chat.bot, chat=chat.id, **values)
        key = list(admissions.primary_key)
        self._db.execute(statement.on_conflict_do_update(index_elements=key, set_=values))

    def remove(self, chat: Chat) -> None:
        self._db.execute(delete(admissions).filter_by(bot=chat.bot, chat=chat.id))

    def has_had_cards(self, chat: Chat) -> bool:
        posted = select(messages.c.id).filter_by(bot=chat.bot, chat=chat.id)
        return self._db.scalar(posted.limit(1)) is not None

    def settle(self, request_id: str, state: AdmissionState) -> None:
        asked = admissions.c.request_id == request_id
        self._db.execute(update(admissions).where(asked).values(state=state.value))
