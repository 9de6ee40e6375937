"""The prompts that ask one person for text, in a chat that has no dialogs."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, insert, select, update

from gateway.core.cards.buttons import TextButton
from gateway.infra.db.schema import prompts
from gateway.model.chats import Message


@dataclass(frozen=True, slots=True)
class ReplyPrompt:
    """A message under a card, to which a person replies with the text for a button."""

    id: str
    card_id: str
    person: str
    button: TextButton


class ReplyPrompts:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def add(self, prompt: ReplyPrompt) -> None:
        """A person has at most one open prompt under a card."""
        self.close(prompt.card_id, prompt.person)
        row = {"id": prompt.id, "copy_id": prompt.card_id, "person": prompt.person}
        self._db.execute(insert(prompts), {**row, "button": prompt.button.value, "is_open": True})

    def close(self, card_id: str, person: str) -> None:
        theirs = update(prompts).filter_by(copy_id=card_id, person=person)
        self._db.execute(theirs.values(is_open=False))

    def record_posted(self, prompt: ReplyPrompt, message: Message) -> None:
        where = {"bot": message.chat.bot, "chat": message.chat.id, "message_id": message.id}
        self._db.execute(update(prompts).filter_by(id=prompt.id).values(where))

    def if_open(self, prompt_id: str) -> ReplyPrompt | None:
        return self._first(prompts.c.id == prompt_id, prompts.c.is_open)

    def open_for(self, card_id: str, person: str) -> ReplyPrompt | None:
        theirs = (prompts.c.copy_id == card_id, prompts.c.person == person)
        return self._first(*theirs, prompts.c.is_open)

    def shown_by(self, message: Message) -> ReplyPrompt | None:
        in_chat = (prompts.c.bot == message.chat.bot, prompts.c.chat == message.chat.id)
        return self._first(*in_chat, prompts.c.message_id == message.id)

    def _first(self, *conditions: ColumnElement[bool]) -> ReplyPrompt | None:
        row = self._db.execute(select(prompts).where(*conditions)).first()
        return ReplyPrompt(row.id, row.copy_id, row.person, TextButton(row.button)) if row else None
