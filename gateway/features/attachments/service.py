"""Putting uploaded files on a request, and reading them back."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from functools import partial

from gateway.core.context import AppContext
from gateway.core.logic.access import may_read
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.attachments.sql import Attachments
from gateway.model.actors import Actor, Asker
from gateway.model.attachments import Attachment
from gateway.model.errors import InvalidInputError, NotFoundError
from gateway.model.requests import Request


async def with_attachments(
    ctx: AppContext, request: Request, asker: Asker, ids: Sequence[str], older: Request | None
) -> Request:
    """An asker may attach what it has uploaded, and what the request that it revises carries."""
    own = await ctx.read(lambda tables: Attachments(tables.db).uploaded_by(asker.name, ids))
    inherited = (older.payload.attachments or ()) if older else ()
    usable = {it.attachment_id: it for it in (*inherited, *own)}
    for attachment_id in ids:
        if attachment_id not in usable:
            raise _unusable(attachment_id)
    attached = tuple(usable[it] for it in dict.fromkeys(ids))
    return replace(request, payload=request.payload.model_copy(update={"attachments": attached}))


def keep_attachments(txn: Transaction, request: Request) -> None:
    """The files of a request that has just been stored last as long as it does."""
    ids = [it.attachment_id for it in request.payload.attachments or ()]
    if ids and (deleted := set(ids) - Attachments(txn.db).keep_for(request.id, ids)):
        raise _unusable(min(deleted))


async def readable_attachment(ctx: AppContext, actor: Actor, attachment_id: str) -> Attachment:
    """For its uploader, and for whoever may read a request that carries it."""

    def read(tables: Tables) -> Attachment:
        attachment, uploader = _stored(attachment_id, tables)
        carrying = map(tables.requests.get, Attachments(tables.db).requests_carrying(attachment_id))
        if uploader == actor.name or any(it and may_read(it, actor) for it in carrying):
            return attachment
        raise _no_such_attachment(attachment_id)

    return await ctx.read(read)


def attachment_of(request: Request, attachment_id: str) -> Attachment:
    for attachment in request.payload.attachments or ():
        if attachment.attachment_id == attachment_id:
            return attachment
    raise _no_such_attachment(attachment_id)


async def load_content(ctx: AppContext, attachment_id: str) -> bytes:
    """The bytes of an attachment. This checks no access, so take the id from a request."""
    attachment, _ = await ctx.read(partial(_stored, attachment_id))
    return b"".join([chunk async for chunk in chunks_of(ctx, attachment)])


async def chunks_of(ctx: AppContext, attachment: Attachment) -> AsyncIterator[bytes]:
    """One at a time, so that a slow reader holds little memory and no connection."""
    position = sent = 0
    while sent < attachment.size:
        chunk = await ctx.read(partial(_chunk, attachment.attachment_id, position))
        yield chunk
        position, sent = position + 1, sent + len(chunk)


def _stored(attachment_id: str, tables: Tables) -> tuple[Attachment, str]:
    found = Attachments(tables.db).get(attachment_id)
    if found is None:
        raise _no_such_attachment(attachment_id)
    return found


def _chunk(attachment_id: str, position: int, tables: Tables) -> bytes:
    chunk = Attachments(tables.db).chunk(attachment_id, position)
    if chunk is None:
        raise _no_such_attachment(attachment_id)
    return chunk


def _no_such_attachment(attachment_id: str) -> NotFoundError:
    return NotFoundError(f"There is no attachment {attachment_id!r} that this credential may read.")


def _unusable(attachment_id: str) -> InvalidInputError:
    return InvalidInputError(
        f"attachments names {attachment_id!r}, which is not a file that this credential has "
        "uploaded. One that no request carries is deleted after a day. Upload it with "
        "POST /v1/attachments, and give the attachmentId.",
        param="attachments",
    )
