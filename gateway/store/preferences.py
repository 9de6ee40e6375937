"""People's own settings. Someone who has changed none has no row."""

from sqlalchemy import Connection, delete, select

from gateway.model.preferences import Preferences
from gateway.model.settings import Config, Person
from gateway.store.schema import preferences
from gateway.store.statements import upsertable


class PeoplesPreferences:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def of(self, person: Person, config: Config) -> Preferences:
        """By any alias, as they may have chosen before the config listed them."""
        theirs = preferences.c.person.in_(person.aliases)
        query = select(preferences.c.chosen).where(theirs).order_by(preferences.c.person)
        if stored := self._db.scalar(query):
            return Preferences.from_stored(stored)
        return Preferences(ask_clarifying_questions=config.clarifies_by_default)

    def save(self, person: Person, chosen: Preferences) -> None:
        former_names = person.aliases - {person.name}
        self._db.execute(delete(preferences).where(preferences.c.person.in_(former_names)))
        stored = {"chosen": chosen.model_dump_json()}
        statement = upsertable(self._db, preferences).values(person=person.name, **stored)
        self._db.execute(statement.on_conflict_do_update(index_elements=["person"], set_=stored))
