"""Receipts, encrypted. Each is deleted with its request."""

from sqlalchemy import Connection, insert, select

from gateway.infra.db.schema import receipts
from gateway.model.secrets import Encrypted


class Receipts:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def add(self, request_id: str, kept: Encrypted) -> None:
        row = {"key_id": kept.key_id, "nonce": kept.nonce, "ciphertext": kept.ciphertext}
        self._db.execute(insert(receipts), {"request_id": request_id, **row})

    def get(self, request_id: str) -> Encrypted | None:
        row = self._db.execute(select(receipts).where(receipts.c.request_id == request_id)).first()
        if row is None:
            return None
        return Encrypted(label_of(request_id), row.key_id, row.nonce, row.ciphertext)


def label_of(request_id: str) -> str:
    """Not the bare id, or a secret of the same request could be copied here and read back."""
    return f"receipt {request_id}"
