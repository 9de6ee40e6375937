"""What the database knows about itself."""

import json
from datetime import datetime

from sqlalchemy import Connection, select

from gateway.infra.db.schema import facts, requests
from gateway.infra.db.statements import exclude_replicas, lock_name, upsertable

KEY_ID = "key id"
_CONFIG_NAMES = "config names"
_LOCAL_KEY = "local key"
_PROBED_AT = "probed at"
_RESTORED_AT = "restored at"
_KEY_IN_USE = (
    "Replicas are serving this database with its present encryption key. Give this one their "
    "SAYSO_ENCRYPTION_KEY, or stop them all first. The database was not changed."
)


class Facts:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def key_id(self) -> str | None:
        """The id of the encryption key that the data depends on."""
        return self.get(KEY_ID)

    def set_key_id(self, key_id: str) -> None:
        exclude_replicas(self._db, _KEY_IN_USE)
        self.set(KEY_ID, key_id)

    def served_with_local_key(self) -> bool | None:
        """How a gateway last served this database. None if none has said."""
        value = self.get(_LOCAL_KEY)
        return None if value is None else value == "yes"

    def set_served_with_local_key(self, with_local_key: bool) -> None:
        self.set(_LOCAL_KEY, "yes" if with_local_key else "no")

    def config_names(self) -> frozenset[str]:
        """The people, groups and keys that a gateway has ever served this database with."""
        return frozenset(json.loads(self.get(_CONFIG_NAMES) or "[]"))

    def add_config_names(self, names: frozenset[str]) -> None:
        lock_name(self._db, _CONFIG_NAMES)
        self.set(_CONFIG_NAMES, json.dumps(sorted(self.config_names() | names)))

    def restored_at(self) -> datetime | None:
        value = self.get(_RESTORED_AT)
        return None if value is None else datetime.fromisoformat(value)

    def note_restore(self, now: datetime) -> None:
        self.set(_RESTORED_AT, now.isoformat())

    def note_probe(self, now: datetime) -> None:
        """A write that always changes something, so that it must reach the disk."""
        self.set(_PROBED_AT, now.isoformat())

    def has_requests(self) -> bool:
        return self._db.scalar(select(requests.c.seq).limit(1)) is not None

    def get(self, name: str) -> str | None:
        value: str | None = self._db.scalar(select(facts.c.value).where(facts.c.name == name))
        return value

    def set(self, name: str, value: str) -> None:
        added = upsertable(self._db, facts).values(name=name, value=value)
        self._db.execute(
            added.on_conflict_do_update(index_elements=["name"], set_={"value": value})
        )
