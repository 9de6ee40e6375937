"""Attachments, their bytes, the requests that carry them, and how much each key has stored."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, and_, delete, func, insert, select, update

from gateway.infra.db.schema import (
    attachment_chunks,
    attachment_totals,
    attachment_uses,
    attachments,
)
from gateway.infra.db.statements import lock_name, upsertable
from gateway.model.attachments import Attachment
from gateway.model.secrets import Encrypted

_file, _chunk, _use = attachments.c, attachment_chunks.c, attachment_uses.c


class Attachments:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def get(self, attachment_id: str) -> tuple[Attachment, str] | None:
        """With the credential that uploaded it."""
        query = select(_file.record, _file.credential)
        row = self._db.execute(query.where(_file.id == attachment_id, _file.complete)).first()
        return (Attachment.from_stored(row.record), row.credential) if row else None

    def uploaded_by(self, credential: str, ids: Collection[str]) -> list[Attachment]:
        query = select(_file.record).where(
            _file.id.in_(ids), _file.credential == credential, _file.complete
        )
        return [Attachment.from_stored(record) for record in self._db.scalars(query)]

    def digests_as_sent(self, ids: Collection[str]) -> dict[str, Encrypted]:
        """By id, of those among them that were redacted."""
        query = select(_file.id, _file.key_id, _file.nonce, _file.sha256_as_sent)
        rows = self._db.execute(query.where(_file.id.in_(ids), _file.key_id.is_not(None)))
        return {row.id: Encrypted(*row) for row in rows}

    def chunk(self, attachment_id: str, position: int) -> bytes | None:
        is_it = (_chunk.attachment_id == attachment_id, _chunk.position == position)
        content: bytes | None = self._db.scalar(select(_chunk.content).where(*is_it))
        return content

    def requests_carrying(self, attachment_id: str) -> Sequence[str]:
        query = select(_use.request_id).where(_use.attachment_id == attachment_id)
        return self._db.scalars(query).all()

    def keep_for(self, request_id: str, ids: Collection[str]) -> set[str]:
        """Returns those that are still there, and will now stay as long as the request does."""
        keep = update(attachments).where(_file.id.in_(ids), _file.complete)
        kept = set(self._db.scalars(keep.values(kept_by=request_id).returning(_file.id)))
        if kept:
            uses = [{"attachment_id": it, "request_id": request_id} for it in kept]
            self._db.execute(insert(attachment_uses), uses)
        return kept

    def renew(self, attachment_id: str, expires_at: datetime) -> bool | None:
        """Whether it is complete. None if it is not there, and then only we can add it."""
        lock_name(self._db, attachment_id)
        renew = update(attachments).where(_file.id == attachment_id).values(expires_at=expires_at)
        complete: bool | None = self._db.scalar(renew.returning(_file.complete))
        return complete

    def add(
        self,
        attachment: Attachment,
        *,
        owner: str,
        credential: str,
        quota_bytes: int,
        expires_at: datetime,
        sha256_as_sent: Encrypted | None,
    ) -> int:
        """Add it with no chunks yet, and return how much its owner now has."""
        row = {
            "id": attachment.attachment_id,
            "owner": owner,
            "credential": credential,
            "quota_bytes": quota_bytes,
            "complete": False,
            "expires_at": expires_at,
            "record": attachment.model_dump_json(),
        }
        if sent := sha256_as_sent:
            row |= {"key_id": sent.key_id, "nonce": sent.nonce, "sha256_as_sent": sent.ciphertext}
        self._db.execute(insert(attachments), row)
        return self._move_total(owner, quota_bytes)

    def add_chunk(self, attachment_id: str, position: int, content: bytes) -> None:
        """Another upload of the same file may have written it already."""
        row = {"attachment_id": attachment_id, "position": position, "content": content}
        self._db.execute(upsertable(self._db, attachment_chunks).on_conflict_do_nothing(), row)

    def mark_complete(self, attachment_id: str) -> None:
        self._db.execute(update(attachments).where(_file.id == attachment_id).values(complete=True))

    def any_expired(self, now: datetime) -> bool:
        return self._db.scalar(select(_file.id).where(_has_expired(now)).limit(1)) is not None

    def delete_some(self, now: datetime) -> bool:
        """Delete one chunk of a file that has expired, and the file with its last.

        Returns False if none has expired.
        """
        lock_name(self._db, "prune")  # or retention could delete the request that we hand it to
        oldest = select(_file.id).where(_has_expired(now)).order_by(_file.expires_at).limit(1)
        attachment_id = self._db.scalar(oldest.with_for_update())
        if attachment_id is None:
            return False
        change = update(attachments).where(_file.id == attachment_id)
        others = select(_use.request_id).where(_use.attachment_id == attachment_id)
        if request_id := self._db.scalar(others.limit(1)):
            self._db.execute(change.values(kept_by=request_id))
            return True
        is_its_chunk = _chunk.attachment_id == attachment_id
        if last := self._db.scalar(select(func.max(_chunk.position)).where(is_its_chunk)):
            self._db.execute(change.values(complete=False))
            self._db.execute(delete(attachment_chunks).where(is_its_chunk, _chunk.position == last))
            return True
        deleting = delete(attachments).where(_file.id == attachment_id)
        owner, freed = self._db.execute(deleting.returning(_file.owner, _file.quota_bytes)).one()
        self._move_total(owner, -freed)
        return True

    def _move_total(self, owner: str, change: int) -> int:
        """A key's writers queue for its row, so the total is exact on every replica."""
        total = attachment_totals.c.quota_bytes
        adding = upsertable(self._db, attachment_totals).values(owner=owner, quota_bytes=change)
        moving = adding.on_conflict_do_update(
            index_elements=["owner"], set_={"quota_bytes": total + change}
        )
        return int(self._db.execute(moving.returning(total)).scalar_one())


def _has_expired(now: datetime) -> ColumnElement[bool]:
    return and_(_file.kept_by.is_(None), _file.expires_at <= now)
