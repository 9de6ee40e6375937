"""Putting uploaded files on a request, and reading them back."""

from collections.abc import Sequence
from dataclasses import replace

from gateway.core.context import AppContext
from gateway.core.transaction import Transaction
from gateway.features.attachments.sql import Attachments
from gateway.model.actors import Asker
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


async def load_content(ctx: AppContext, attachment_id: str) -> bytes:
    """The bytes of an attachment. This checks no access, so take the id from a request."""
    content = await ctx.read(lambda tables: Attachments(tables.db).content(attachment_id))
    if content is None:
        raise _no_such_attachment(attachment_id)
    return content


def _no_such_attachment(attachment_id: str) -> NotFoundError:
    return NotFoundError(f"There is no attachment {attachment_id!r} that this credential may read.")


def _unusable(attachment_id: str) -> InvalidInputError:
    return InvalidInputError(
        f"attachments names {attachment_id!r}, which is not a file that this credential has "
        "uploaded. One that no request carries is deleted after a day. Upload it with "
        "POST /v1/attachments, and give the attachmentId.",
        param="attachments",
    )
