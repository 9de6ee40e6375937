"""Sign-in links and inbox sessions, by the hashes of their tokens."""

from collections.abc import Collection
from datetime import datetime
from enum import StrEnum

from sqlalchemy import ColumnElement, Connection, delete, insert, select

from gateway.store.schema import sign_ins


class Purpose(StrEnum):
    LINK = "link"
    SESSION = "session"


class SignIns:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def add(self, purpose: Purpose, token_hash: str, person: str, expires_at: datetime) -> None:
        row = {"token_hash": token_hash, "person": person, "expires_at": expires_at}
        self._db.execute(insert(sign_ins), {**row, "purpose": purpose.value})

    def holder(self, purpose: Purpose, token_hash: str, now: datetime) -> str | None:
        return self._db.scalar(select(sign_ins.c.person).where(_is_live(purpose, token_hash, now)))

    def take(self, purpose: Purpose, token_hash: str, now: datetime) -> str | None:
        """Delete it, and say whose it was. Of several that try at once, only one is told."""
        taking = delete(sign_ins).where(_is_live(purpose, token_hash, now))
        return self._db.scalar(taking.returning(sign_ins.c.person))

    def forget_expired(self, now: datetime) -> None:
        self._db.execute(delete(sign_ins).where(sign_ins.c.expires_at <= now))

    def forget_all_but(self, people: Collection[str]) -> None:
        self._db.execute(delete(sign_ins).where(sign_ins.c.person.not_in(people)))


def _is_live(purpose: Purpose, token_hash: str, now: datetime) -> ColumnElement[bool]:
    is_the_token = (sign_ins.c.token_hash == token_hash) & (sign_ins.c.purpose == purpose.value)
    return is_the_token & (sign_ins.c.expires_at > now)
