"""People's own settings. Someone who has changed none has no row."""

from datetime import datetime

from sqlalchemy import Connection, bindparam, delete, select

from gateway.infra.db.prepared import Prepared
from gateway.infra.db.schema import absences, preferences
from gateway.infra.db.statements import upsertable
from gateway.model.json_model import JsonModel
from gateway.model.settings import Config, Person

# It runs twice a second, even on an idle gateway.
_AWAY = Prepared(select(absences.c.person).where(absences.c.ends_at > bindparam("now")))


class _Chosen(JsonModel):
    ask_clarifying_questions: bool


class StoredPreferences:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def wants_clarifications(self, person: Person, config: Config) -> bool:
        """Look under every alias, as the person may have chosen before the config listed them."""
        theirs = preferences.c.person.in_(person.aliases)
        query = select(preferences.c.chosen).where(theirs).order_by(preferences.c.person)
        if stored := self._db.scalar(query):
            return _Chosen.from_stored(stored).ask_clarifying_questions
        return config.clarifies_by_default

    def set_clarifications(self, person: Person, *, wanted: bool) -> None:
        former_names = person.aliases - {person.name}
        self._db.execute(delete(preferences).where(preferences.c.person.in_(former_names)))
        stored = {"chosen": _Chosen(ask_clarifying_questions=wanted).model_dump_json()}
        statement = upsertable(self._db, preferences).values(person=person.name, **stored)
        self._db.execute(statement.on_conflict_do_update(index_elements=["person"], set_=stored))


class Absences:
    """A row whose time has passed means nothing, so no job has to end an absence."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def names(self, now: datetime) -> frozenset[str]:
        return frozenset(row.person for row in _AWAY.rows(self._db, {"now": now}))

    def end_of(self, name: str, now: datetime) -> datetime | None:
        lasting = (absences.c.person == name, absences.c.ends_at > now)
        ends_at: datetime | None = self._db.scalar(select(absences.c.ends_at).where(*lasting))
        return ends_at

    def save(self, name: str, ends_at: datetime) -> None:
        statement = upsertable(self._db, absences).values(person=name, ends_at=ends_at)
        self._db.execute(
            statement.on_conflict_do_update(index_elements=["person"], set_={"ends_at": ends_at})
        )

    def remove(self, name: str) -> None:
        self._db.execute(delete(absences).where(absences.c.person == name))
