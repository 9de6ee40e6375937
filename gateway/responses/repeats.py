"""Telling a repeated call from a new one, so that no turn runs twice."""

from dataclasses import dataclass
from datetime import timedelta

from gateway.model.errors import IdempotencyConflictError
from gateway.model.turns import Turn
from gateway.responses.calls import Call
from gateway.responses.reading import RESPONSES_ORIGIN, Found
from gateway.services.core import Core
from gateway.services.ledger import Ledger

FINGERPRINT = "fingerprint"  # in a prompt's data

# A client gives up on a call and tries again within seconds.
_RETRIED_WITHIN = timedelta(minutes=1)


@dataclass(frozen=True)
class Identity:
    fingerprint: str
    idempotency_key: str | None
    is_retry: bool


def identify(core: Core, owner: str, call: Call, previous: Found | None) -> Identity:
    work = call.verbatim
    if call.answer and previous and previous.question and previous.question.kind == "secret":
        # Even a keyed digest would let its key's holder guess the secret, after that is deleted.
        work = f"{previous.id}:{call.answer.input_request_id}"
    key = call.idempotency_key and core.digest(RESPONSES_ORIGIN, f"{owner}:{call.idempotency_key}")
    return Identity(core.digest(f"{RESPONSES_ORIGIN} call", f"{owner}:{work}"), key, call.is_retry)


def under_its_key(ledger: Ledger, identity: Identity) -> Turn | None:
    if identity.idempotency_key is None:
        return None
    ledger.tx.turns.lock_idempotency_key(identity.idempotency_key)
    turn = ledger.tx.turns.repeated(identity.idempotency_key)
    if turn and not _has_started(identity, turn):
        message = "This Idempotency-Key was used with another body. Give each call its own."
        raise IdempotencyConflictError(message, param="Idempotency-Key")
    return turn


def retries(ledger: Ledger, identity: Identity, turn: Turn) -> bool:
    """OpenAI's clients retry with no idempotency key, but do say that they are retrying."""
    if identity.idempotency_key or not identity.is_retry:
        return False
    is_recent = turn.ended_at is None or ledger.now - turn.ended_at < _RETRIED_WITHIN
    return is_recent and _has_started(identity, turn)


def _has_started(identity: Identity, turn: Turn) -> bool:
    return turn.prompt.data.get(FINGERPRINT) == identity.fingerprint
