"""A secret's life: it is encrypted when given, handed to the key that asked, and forgotten.

While one is asked for in a DM, a message there may contain it, and is refused.
"""

import logging
from collections.abc import Iterable
from datetime import timedelta

from gateway.core.context import AppContext
from gateway.core.logic.access import is_beyond_front_ends, may_fetch_secrets
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.secrets.scrubbing import hold_as_given, hold_for_key, was_asked_in_a_turn
from gateway.features.secrets.sql import Secrets
from gateway.infra.cipher import RESTORE_THE_KEY
from gateway.infra.text.redaction import REDACTED
from gateway.model import clock
from gateway.model.actors import Actor
from gateway.model.errors import NotFoundError
from gateway.model.requests import Request, Resolution
from gateway.model.responses import Response
from gateway.model.secrets import SECRET_REF, SECRET_REF_PREFIX
from gateway.model.tokens import new_id
from gateway.ports.desk import DirectMessage, Reaction

log = logging.getLogger(__name__)


def encrypt_secrets(
    txn: Transaction, request: Request, response: Response, resolution: Resolution
) -> tuple[Response, Resolution]:
    """Store each secret encrypted, and return both with references in the secrets' place."""
    if not request.payload.secret_fields:
        return response, resolution
    data = response.data or {}
    given = {name: data[name] for name in request.payload.secret_fields if name in data}
    values = {name: value for name, value in given.items() if value is not None}
    references = {
        name: {SECRET_REF: _store_encrypted(txn, request, value)} for name, value in values.items()
    }
    without_secrets = {
        "data": {**data, **references},
        "note": _scrubbed(response.note, values.values()),
        "rationale": _scrubbed(response.rationale, values.values()),
    }
    response = response.model_copy(update=without_secrets)
    return response, resolution.model_copy(update={"response": response})


def _store_encrypted(txn: Transaction, request: Request, value: str) -> str:
    ref = new_id(SECRET_REF_PREFIX)
    expires_at = txn.now + timedelta(hours=txn.config.secret_ttl_hours)
    Secrets(txn.db).add(ref, txn.cipher.encrypt(request.id, value), expires_at)
    hold_as_given(txn, request, ref, value)
    return ref


def _scrubbed(text: str | None, secrets: Iterable[str]) -> str | None:
    """Hide the whole text, as the place of a gap in a sentence could give a secret away."""
    quotes_one = text and any(secret.strip() in text for secret in secrets if secret.strip())
    return REDACTED if quotes_one else text


def refuse_stray_secret(txn: Transaction, message: DirectMessage) -> Reaction | None:
    """In a DM people answer without pressing Reply, so any message there may be the secret."""
    chat = message.message.chat
    shown = map(txn.requests.get, txn.messages.inputs_open_to(chat, message.update_id))
    asking = [request for request in shown if request and request.payload.secret_fields]
    if not asking:
        return None
    # The update is marked as seen, so that a repeat is refused even after the card has closed.
    is_new = [txn.chat_input.mark_seen(it.id, chat.bot, message.update_id) for it in asking]
    warning = txn.say("secrets.message_refused") if all(is_new) else ""
    return Reaction(warning, refused=True, erase=True)


async def hand_out_secret(ctx: AppContext, actor: Actor, ref: str) -> str:
    request, value = await ctx.write(lambda txn: _hand_out(txn, actor, ref))
    log.info("gave %s to %s", ref, actor.name, extra={"fields": {"hitlId": request.id}})
    return value


def _hand_out(txn: Transaction, actor: Actor, ref: str) -> tuple[Request, str]:
    encrypted = Secrets(txn.db).get(ref, txn.now)
    request = txn.requests.get(encrypted.request_id) if encrypted else None
    if encrypted is None or request is None or not _may_fetch(txn, actor, request):
        raise NotFoundError(
            "There is no such secret for this credential. Only the asking key behind its "
            "request gets it, never a model's key or token, and only until secretTtlHours "
            "pass. No key gets one that a role's turn asked for, if it is dangerous or a rule "
            "says who gives it."
        )
    value = txn.cipher.decrypt(encrypted)
    hold_for_key(txn, request, ref, value)
    return request, value


def _may_fetch(tables: Tables, actor: Actor, request: Request) -> bool:
    is_withheld = is_beyond_front_ends(request) and was_asked_in_a_turn(tables, request)
    return may_fetch_secrets(request, actor) and not is_withheld


async def forget_expired_secrets(ctx: AppContext) -> None:
    await ctx.write(lambda txn: Secrets(txn.db).forget_expired(clock.now()))


async def report_unreadable_secrets(ctx: AppContext) -> None:
    """Log the secrets that a change of key has made unreadable. Nothing else needs the old key."""
    key_id = ctx.cipher.key_id
    count = await ctx.read(
        lambda tables: Secrets(tables.db).count_under_other_keys(key_id, clock.now())
    )
    if count:
        message = "Stored secrets (%d) were encrypted under another key, and cannot be read. %s"
        log.error(message, count, RESTORE_THE_KEY)
