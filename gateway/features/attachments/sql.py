"""Attachments, their bytes, the requests that carry them, and how much each key has stored."""

from collections.abc import Collection

from sqlalchemy import Connection, insert, select, update

from gateway.infra.db.schema import attachment_chunks, attachment_uses, attachments
from gateway.model.attachments import Attachment

_file, _chunk = attachments.c, attachment_chunks.c


class Attachments:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def uploaded_by(self, credential: str, ids: Collection[str]) -> list[Attachment]:
        query = select(_file.record).where(
            _file.id.in_(ids), _file.credential == credential, _file.complete
        )
        return [Attachment.from_stored(record) for record in self._db.scalars(query)]

    def content(self, attachment_id: str) -> bytes | None:
        query = (
            select(_chunk.content)
            .select_from(attachment_chunks.join(attachments))
            .where(_file.id == attachment_id, _file.complete)
            .order_by(_chunk.position)
        )
        return b"".join(self._db.scalars(query)) or None

    def keep_for(self, request_id: str, ids: Collection[str]) -> set[str]:
        """Returns those that are still there, and will now stay as long as the request does."""
        keep = update(attachments).where(_file.id.in_(ids), _file.complete)
        kept = set(self._db.scalars(keep.values(kept_by=request_id).returning(_file.id)))
        if kept:
            uses = [{"attachment_id": it, "request_id": request_id} for it in kept]
            self._db.execute(insert(attachment_uses), uses)
        return kept
