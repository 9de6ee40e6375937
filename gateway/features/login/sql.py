"""Login links and inbox sessions, by the hashes of their tokens. Their table is `sign_ins`."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import datetime
from enum import StrEnum

from sqlalchemy import ColumnElement, Connection, delete, insert, select

from gateway.infra.db.schema import sign_ins

_VISITOR = (sign_ins.c.person, sign_ins.c.only_request, sign_ins.c.landing)


class Purpose(StrEnum):
    LINK = "link"
    SESSION = "session"


@dataclass(frozen=True, slots=True)
class Visitor:
    person: str
    only_request: str | None = None  # all that someone who is not listed may see
    landing: str | None = None  # the page that a link leads to


class Logins:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def add(
        self, purpose: Purpose, token_hash: str, visitor: Visitor, expires_at: datetime
    ) -> None:
        row = {"token_hash": token_hash, "expires_at": expires_at, **asdict(visitor)}
        self._db.execute(insert(sign_ins), {**row, "purpose": purpose.value})

    def visitor(self, purpose: Purpose, token_hash: str, now: datetime) -> Visitor | None:
        row = self._db.execute(select(*_VISITOR).where(_is_live(purpose, token_hash, now))).first()
        return Visitor(*row) if row else None

    def consume(self, purpose: Purpose, token_hash: str, now: datetime) -> Visitor | None:
        """Delete it, and say whose it was. Of several that try at once, only one is told."""
        deleting = delete(sign_ins).where(_is_live(purpose, token_hash, now))
        row = self._db.execute(deleting.returning(*_VISITOR)).first()
        return Visitor(*row) if row else None

    def forget_expired(self, now: datetime) -> None:
        self._db.execute(delete(sign_ins).where(sign_ins.c.expires_at <= now))

    def forget_all_but(self, people: Collection[str]) -> None:
        """Guests stay: they are known by a chat account, which is never given to another."""
        removed = sign_ins.c.person.not_in(people) & sign_ins.c.only_request.is_(None)
        self._db.execute(delete(sign_ins).where(removed))


def _is_live(purpose: Purpose, token_hash: str, now: datetime) -> ColumnElement[bool]:
    is_the_token = (sign_ins.c.token_hash == token_hash) & (sign_ins.c.purpose == purpose.value)
    return is_the_token & (sign_ins.c.expires_at > now)
