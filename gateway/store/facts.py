"""What the database knows about itself."""

from datetime import datetime

from sqlalchemy import Connection, select

from gateway.store.schema import facts, requests
from gateway.store.statements import lock_name, upsertable

_KEY_ID = "key id"
_PROBED_AT = "probed at"


class Facts:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def key_id(self) -> str | None:
        """Of the encryption key that its data depends on."""
        key_id: str | None = self._db.scalar(select(facts.c.value).where(facts.c.name == _KEY_ID))
        return key_id

    def lock_key_id(self) -> str | None:
        """Of replicas that start together, only the first finds none."""
        lock_name(self._db, _KEY_ID)
        return self.key_id()

    def set_key_id(self, key_id: str) -> None:
        self._set(_KEY_ID, key_id)

    def note_probe(self, now: datetime) -> None:
        """A write that always changes something, so that it must reach the disk."""
        self._set(_PROBED_AT, now.isoformat())

    def has_requests(self) -> bool:
        return self._db.scalar(select(requests.c.seq).limit(1)) is not None

    def _set(self, name: str, value: str) -> None:
        added = upsertable(self._db, facts).values(name=name, value=value)
        self._db.execute(
            added.on_conflict_do_update(index_elements=["name"], set_={"value": value})
        )
