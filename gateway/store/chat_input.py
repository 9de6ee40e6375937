"""What people have done in chats so far: half-given answers, and the updates already applied."""

from sqlalchemy import Connection, select

from gateway.model.responses import Draft
from gateway.store.schema import drafts, seen_updates
from gateway.store.statements import upsertable


class ChatInput:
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

    def first_sight(self, request_id: str, bot: str, update_id: str) -> bool:
        """Note that an update touched this request. False if it had already."""
        statement = upsertable(self._db, seen_updates).values(
            request_id=request_id, bot=bot, update_id=update_id
        )
        noted = self._db.execute(statement.on_conflict_do_nothing().returning(seen_updates.c.bot))
        return noted.first() is not None
