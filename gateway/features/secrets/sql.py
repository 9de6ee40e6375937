"""People's secrets, encrypted and by their references, and who holds each of them."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, exists, func, insert, or_, select

from gateway.infra.db.prepared import Prepared
from gateway.infra.db.schema import held_secrets, secrets
from gateway.infra.db.statements import upsertable
from gateway.model.secrets import Encrypted, HeldSecret

_held = held_secrets.c
_HELD_BY = Prepared(
    select(
        _held.record,
        secrets.c.request_id,
        secrets.c.key_id,
        secrets.c.nonce,
        secrets.c.ciphertext,
    )
    .select_from(held_secrets.outerjoin(secrets, secrets.c.ref == _held.ref))
    .where(or_(_held.holder == bindparam("key"), _held.holder == bindparam("tree")))
)


class Secrets:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def add(self, ref: str, encrypted: Encrypted, expires_at: datetime) -> None:
        self._db.execute(
            insert(secrets), {"ref": ref, "expires_at": expires_at, **asdict(encrypted)}
        )

    def get(self, ref: str, now: datetime) -> Encrypted | None:
        query = select(secrets).where(secrets.c.ref == ref, secrets.c.expires_at > now)
        row = self._db.execute(query).first()
        return _encrypted_from(row) if row else None

    def count_under_other_keys(self, key_id: str, now: datetime) -> int:
        query = select(func.count()).where(secrets.c.key_id != key_id, secrets.c.expires_at > now)
        return self._db.scalar(query) or 0

    def forget_expired(self, now: datetime) -> None:
        self._db.execute(delete(secrets).where(secrets.c.expires_at <= now))

    def hold(self, holder: str, held: HeldSecret, most_forgotten: int) -> None:
        """Add it. Of the holder's secrets whose values are gone, only the latest are kept."""
        row = {"holder": holder, "ref": held.ref, "record": held.model_dump_json()}
        self._db.execute(upsertable(self._db, held_secrets).values(row).on_conflict_do_nothing())
        is_forgotten = ~exists().where(secrets.c.ref == _held.ref)
        forgotten = select(_held.seq).where(_held.holder == holder, is_forgotten)
        oldest = self._db.scalars(forgotten.order_by(_held.seq.desc()).offset(most_forgotten)).all()
        if oldest:
            self._db.execute(delete(held_secrets).where(_held.seq.in_(oldest)))

    def held_by(self, key: str, tree: str | None) -> list[tuple[HeldSecret, Encrypted | None]]:
        """Each with its value, unless that has been deleted."""
        return [
            (HeldSecret.from_stored(row.record), _encrypted_from(row) if row.key_id else None)
            for row in _HELD_BY.rows(self._db, {"key": key, "tree": tree})
        ]


def _encrypted_from(row: Row[*tuple[Any, ...]]) -> Encrypted:
    return Encrypted(row.request_id, row.key_id, row.nonce, row.ciphertext)
