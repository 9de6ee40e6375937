"""Signing the receipt of a claim, and giving it again."""

from gateway.core.context import AppContext
from gateway.core.lifecycle import no_such_request
from gateway.core.logic.access import Refusal, is_own, may_read
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.attachments.sql import Attachments
from gateway.features.receipts.logic import hides_nothing, statement_of
from gateway.features.receipts.model import KeptReceipt, Work
from gateway.features.receipts.sql import Receipts, label_of
from gateway.features.signing.keys import SigningKeys
from gateway.infra.cipher import Cipher
from gateway.model.actors import Actor
from gateway.model.errors import (
    ForbiddenError,
    NotClaimedError,
    NotFoundError,
    SecretUnreadableError,
)
from gateway.model.requests import ClaimState, Request
from sayso.receipts.statement import MEDIA_TYPE


def issue_receipt(
    txn: Transaction, request: Request, claimer: Actor | None, work: Work, audience: str | None
) -> None:
    """Sign and keep it, for a request that this transaction has just claimed."""
    # An agent that a hook started may claim too, and it has seen only the redacted files.
    sent_them = claimer is not None and is_own(request, claimer)
    as_sent = _attachments_as_sent(txn, request) if sent_them else {}
    timeline = txn.timelines.timeline(request.id) if request.votes_and_advice.votes else ()
    statement = statement_of(
        request,
        work,
        timeline,
        as_sent,
        issuer=txn.config.server.url,
        audience=audience,
    )
    receipt = SigningKeys(txn.db, txn.cipher).sign(MEDIA_TYPE, statement.to_json())
    kept = KeptReceipt(receipt=receipt, hides_nothing=not as_sent and hides_nothing(request, work))
    encrypted = txn.cipher.encrypt(label_of(request.id), kept.model_dump_json())
    Receipts(txn.db).add(request.id, encrypted)


def kept_receipt(tables: Tables, cipher: Cipher, request_id: str) -> KeptReceipt | None:
    encrypted = Receipts(tables.db).get(request_id)
    if encrypted is None:
        return None
    try:
        return KeptReceipt.from_stored(cipher.decrypt(encrypted))
    except SecretUnreadableError:
        raise SecretUnreadableError(
            "This receipt cannot be read: it was stored under another encryption key, or has "
            "been altered in the database."
        ) from None


async def read_receipt(ctx: AppContext, actor: Actor, request_id: str) -> str:
    def read(tables: Tables) -> str:
        request = tables.requests.get(request_id)
        if request is None or not (may_read(request, actor) or _has_claimed(request, actor)):
            raise no_such_request(request_id)
        if request.claim is None or request.claim.state is not ClaimState.CLAIMED:
            raise NotClaimedError("A receipt comes with a claim, and this request has none.")
        kept = kept_receipt(tables, ctx.cipher, request_id)
        if kept is None:
            raise NotFoundError("This approval was claimed before the gateway gave receipts.")
        if not (kept.hides_nothing or is_own(request, actor) or _has_claimed(request, actor)):
            raise ForbiddenError(
                "This receipt is only for the asker and the claimer. It has digests of a secret "
                "or of files that the request does not show.",
                Refusal.SCOPE,
            )
        return kept.receipt

    return await ctx.read(read)


def _has_claimed(request: Request, actor: Actor) -> bool:
    claim = request.claim
    return claim is not None and claim.state is ClaimState.CLAIMED and claim.by == actor.name


def _attachments_as_sent(txn: Transaction, request: Request) -> dict[str, str]:
    """The digests, by id, of those that were redacted."""
    ids = [it.attachment_id for it in request.payload.attachments or () if it.hidden_characters]
    found = Attachments(txn.db).digests_as_sent(ids) if ids else {}
    return {attachment_id: txn.cipher.decrypt(digest) for attachment_id, digest in found.items()}
