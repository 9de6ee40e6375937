"""The pieces of a long text, which are kept in the outbox until the last has come.

A platform may send the next piece only once this one is acknowledged, and to another replica.
The pieces are encrypted, because nothing has yet checked whether they hold a secret.
"""

import asyncio
import logging
from base64 import b64decode, b64encode
from collections.abc import Mapping

from gateway.core.context import AppContext
from gateway.core.transaction import Transaction
from gateway.infra.cipher import Cipher
from gateway.model.chats import Chat
from gateway.model.errors import SecretUnreadableError
from gateway.model.jobs import NO_REQUEST, Job, JobKind, paste_queue
from gateway.model.secrets import Encrypted
from gateway.ports.desk import Piece
from gateway.ports.surface import Surface, surface_of

log = logging.getLogger(__name__)

# An app sends one text's pieces within moments of each other.
PAUSE_SECONDS = 2.0
_MOST_PAUSES = 150


async def hold_piece(ctx: AppContext, piece: Piece) -> bool:
    """Keep the piece if more may follow it, or if it follows one that is kept."""
    queue_name = paste_queue(piece.chat, piece.user)
    if not piece.may_go_on and not await _held_pieces(ctx, queue_name):
        return False
    await ctx.write(lambda txn: _keep(txn, queue_name, piece))
    return True


def _keep(txn: Transaction, queue_name: str, piece: Piece) -> None:
    kept = txn.outbox.in_queue(queue_name)
    if any(job.body and job.body["update"] == piece.update_id for job in kept):
        return
    encrypted = txn.cipher.encrypt(piece.update_id, piece.content)
    body = {
        "update": piece.update_id,
        "mayGoOn": piece.may_go_on,
        "key": encrypted.key_id,
        "nonce": b64encode(encrypted.nonce).decode(),
        "ciphertext": b64encode(encrypted.ciphertext).decode(),
    }
    txn.enqueue(JobKind.PASTE, str(piece.chat), queue_name, NO_REQUEST, body)


async def deliver_paste(ctx: AppContext, surfaces: Mapping[str, Surface], job: Job) -> None:
    """Hand the pieces back to the adapter. Each is a job, and the first does the work of all."""
    bot = Chat.parse(job.target).bot
    surface = surface_of(surfaces, bot)
    held = await _wait_for_last_piece(ctx, surface, job.queue_name)
    await surface.take_pieces(_contents(held, ctx.cipher))
    await ctx.write(lambda txn: txn.outbox.remove_all(held))


async def _wait_for_last_piece(ctx: AppContext, surface: Surface, queue_name: str) -> list[Job]:
    held = await _held_pieces(ctx, queue_name)
    for _ in range(_MOST_PAUSES):
        if not held or not _may_go_on(held[-1]):
            break
        await asyncio.sleep(PAUSE_SECONDS)
        # Ask the platform first, because a piece leaves its queue only once it is in ours.
        is_behind = await surface.is_behind()
        before, held = held, await _held_pieces(ctx, queue_name)
        if len(held) == len(before) and not is_behind:
            break
    return held


async def _held_pieces(ctx: AppContext, queue_name: str) -> list[Job]:
    return await ctx.read(lambda tables: tables.outbox.in_queue(queue_name))


def _contents(held: list[Job], cipher: Cipher) -> list[str]:
    try:
        return [_content_of(job, cipher) for job in held]
    except SecretUnreadableError:
        log.error("A long message in %s is lost: the encryption key changed.", held[0].target)
        return []


def _may_go_on(job: Job) -> bool:
    assert job.body is not None
    return bool(job.body["mayGoOn"])


def _content_of(job: Job, cipher: Cipher) -> str:
    assert job.body is not None
    nonce, ciphertext = b64decode(job.body["nonce"]), b64decode(job.body["ciphertext"])
    return cipher.decrypt(Encrypted(job.body["update"], job.body["key"], nonce, ciphertext))
