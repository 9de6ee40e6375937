"""Pending requests that name capabilities, and the policy under which their risk was rated."""

from sqlalchemy import Connection, delete, insert, select, update

from gateway.model.requests import Request
from gateway.store.queue.columns import Term, opening_columns
from gateway.store.schema import rated_policy, requests, terms
from gateway.store.statements import lock_name


class CapabilityAsks:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def lock(self, scope: str, capability: str) -> None:
        """Let one transaction at a time look for this card, and open it."""
        lock_name(self._db, f"ask {scope} {capability}")

    def lock_rating(self) -> None:
        lock_name(self._db, "rating")

    def pending_for(self, key: str, scope: str, capability: str) -> list[str]:
        """The ids of this key's grant requests that would give the scope this capability."""
        names_it = select(terms.c.value).where(
            terms.c.request_seq == requests.c.seq,
            terms.c.term == Term.CAPABILITY.value,
            terms.c.value == capability,
        )
        wanted = (requests.c.open_scope == scope, requests.c.owner == key, names_it.exists())
        query = select(requests.c.id).where(*wanted).order_by(requests.c.seq)
        return list(self._db.scalars(query))

    def pending(self) -> list[str]:
        names_any = select(terms.c.value).where(
            terms.c.request_seq == requests.c.seq, terms.c.term == Term.CAPABILITY.value
        )
        query = select(requests.c.id).where(requests.c.pending, names_any.exists())
        return list(self._db.scalars(query.order_by(requests.c.seq)))

    def save_rating(self, request: Request) -> None:
        rating = {
            "payload": request.payload.model_dump_json(),
            "rules": request.rules.model_dump_json(),
            "risk_order": opening_columns(request)["risk_order"],
        }
        self._db.execute(update(requests).where(requests.c.id == request.id).values(rating))

    def policy_digest(self) -> str:
        return self._db.scalar(select(rated_policy.c.digest)) or ""

    def set_policy_digest(self, digest: str) -> None:
        self._db.execute(delete(rated_policy))
        self._db.execute(insert(rated_policy).values(digest=digest))
