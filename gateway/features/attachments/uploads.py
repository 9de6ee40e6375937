"""Taking in a file: redacted off the event loop, counted against a quota, and stored in chunks."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

from anyio import to_thread

from gateway.core.context import AppContext
from gateway.core.transaction import Transaction
from gateway.features.attachments.logic import PreparedFile, SentFile, prepare_file
from gateway.features.attachments.sql import Attachments
from gateway.infra.text.units import size_in_words
from gateway.model.actors import Asker, owner_of
from gateway.model.attachments import MEBIBYTE, Attachment
from gateway.model.errors import RateLimitedError, TooLargeError
from gateway.model.settings import Key

_UNUSED_LIFE = timedelta(days=1)
_CHUNK_BYTES = MEBIBYTE
_LEAST_COUNTED_BYTES = 4096  # a tiny file's rows take room too
_MOST_BYTES_UNDER_WAY = 256 * MEBIBYTE


class Uploads:
    """One replica's uploads. A key's own take turns, so that they hold up no other key's."""

    def __init__(self, ctx: AppContext) -> None:
        self._ctx = ctx
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._bytes_under_way: Counter[str] = Counter()

    @contextmanager
    def room_for(self, asker: Asker, size: int) -> Iterator[None]:
        """A file waits in memory, as it must not reach a disk before it is redacted."""
        owner = owner_of(asker)
        if self._bytes_under_way[owner] + size > _MOST_BYTES_UNDER_WAY:
            raise RateLimitedError(
                f"This key may have {_MOST_BYTES_UNDER_WAY // MEBIBYTE} MiB of uploads under way "
                "at once. Send this one when some have finished.",
                detail={"limit": "uploadsUnderWay"},
            )
        self._bytes_under_way[owner] += size
        try:
            yield
        finally:
            self._bytes_under_way[owner] -= size

    async def store(self, asker: Asker, read: Callable[[], SentFile]) -> Attachment:
        """`read` runs on a thread. An upload that was cut short is finished by repeating it."""
        ctx = self._ctx
        async with self._turns[owner_of(asker)]:
            sent = await to_thread.run_sync(read)
            file = await to_thread.run_sync(
                prepare_file, sent, asker.name, ctx.redactor_for(asker), ctx.cipher.digest
            )
            if not await ctx.write(partial(_reserve, asker, file)):
                for start in range(0, len(file.content), _CHUNK_BYTES):
                    await ctx.write(partial(_write_chunk, file, start))
        return file.attachment


def _reserve(asker: Asker, file: PreparedFile, txn: Transaction) -> bool:
    """Returns whether the file is there already, whole. It then takes no more of the quota."""
    files, attachment = Attachments(txn.db), file.attachment
    expires_at = txn.now + _UNUSED_LIFE
    if (complete := files.renew(attachment.attachment_id, expires_at)) is not None:
        return complete
    as_sent = file.sha256_as_sent
    counted = max(attachment.size, _LEAST_COUNTED_BYTES)
    total = files.add(
        attachment,
        owner=owner_of(asker),
        credential=asker.name,
        quota_bytes=counted,
        expires_at=expires_at,
        sha256_as_sent=txn.cipher.encrypt(attachment.attachment_id, as_sent) if as_sent else None,
    )
    quota = (asker.key.attachment_quota_mib if asker.key else Key.attachment_quota_mib) * MEBIBYTE
    if total > quota:
        raise TooLargeError(
            f"This key has {size_in_words(total - counted)} of attachments, and this file would "
            f"take it past its attachmentQuotaMiB of {quota // MEBIBYTE:,}. Raise that, or set "
            "retentionDays so that old requests and their files are deleted.",
            param="file",
            detail={"limit": "attachmentQuotaMiB"},
        )
    return False


def _write_chunk(file: PreparedFile, start: int, txn: Transaction) -> None:
    files, attachment_id = Attachments(txn.db), file.attachment.attachment_id
    end = start + _CHUNK_BYTES
    files.add_chunk(attachment_id, start // _CHUNK_BYTES, file.content[start:end])
    if end >= len(file.content):
        files.mark_complete(attachment_id)
