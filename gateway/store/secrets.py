"""People's secrets, encrypted, by their references."""

from dataclasses import asdict
from datetime import datetime

from sqlalchemy import Connection, delete, func, insert, select

from gateway.model.sealed import Sealed
from gateway.store.schema import secrets


class Secrets:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def add(self, ref: str, sealed: Sealed, expires_at: datetime) -> None:
        self._db.execute(insert(secrets), {"ref": ref, "expires_at": expires_at, **asdict(sealed)})

    def get(self, ref: str, now: datetime) -> Sealed | None:
        query = select(secrets).where(secrets.c.ref == ref, secrets.c.expires_at > now)
        row = self._db.execute(query).first()
        return Sealed(row.request_id, row.key_id, row.nonce, row.ciphertext) if row else None

    def count_under_other_keys(self, key_id: str, now: datetime) -> int:
        query = select(func.count()).where(secrets.c.key_id != key_id, secrets.c.expires_at > now)
        return self._db.scalar(query) or 0

    def forget_expired(self, now: datetime) -> None:
        self._db.execute(delete(secrets).where(secrets.c.expires_at <= now))
