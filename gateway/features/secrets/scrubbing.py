"""Which secrets are scrubbed from the text that a key or an agent sends.

A secret is scrubbed only for its *holder*: the key or the agent tree behind its request. Anyone
else who saw a guess scrubbed would know that it was right. For the same reason, a secret that is
short enough to guess is held only once it has been handed out.
"""

from contextlib import suppress

from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.agents.sql import Agents
from gateway.features.secrets.sql import Secrets
from gateway.infra.cipher import Cipher
from gateway.infra.text.redaction import SHORTEST_STRONG_SECRET, forms_of, hint_of
from gateway.infra.text.secret_shapes import is_only_data
from gateway.model.actors import Agent
from gateway.model.errors import SecretUnreadableError
from gateway.model.requests import Request
from gateway.model.secrets import (
    Fingerprint,
    ForgottenSecret,
    HeldSecret,
    HiddenSecret,
    KnownSecret,
)

# Secrets that a holder keeps after their values expire. Each costs a pass over all that it sends.
MOST_FORGOTTEN = 50


def hold_as_given(txn: Transaction, request: Request, ref: str, value: str) -> None:
    """A person has just given the secret, and no one has fetched it yet."""
    if not _is_strong(value):
        return
    if was_asked_in_a_turn(txn, request) or txn.config.key(request.rules.owner) is None:
        hold_for_tree(txn, request, ref, value)
    else:
        hold_for_key(txn, request, ref, value)


def hold_for_key(txn: Transaction, request: Request, ref: str, value: str) -> None:
    """A key holds no short secret: it lives long, and an old PIN would hide its numbers."""
    forms = forms_of(value) if _is_strong(value) else set()
    _hold(txn, _key_holder(request.rules.owner), request, ref, value, forms)


def hold_for_tree(txn: Transaction, request: Request, ref: str, value: str) -> None:
    _hold(txn, _tree_holder(request.rules.agent_path[0]), request, ref, value, forms_of(value))


def held_by_key(name: str, tables: Tables, cipher: Cipher) -> tuple[HiddenSecret, ...]:
    return _held_by(_key_holder(name), None, tables, cipher)


def held_by_agent(agent: Agent, tables: Tables, cipher: Cipher) -> tuple[HiddenSecret, ...]:
    return _held_by(_key_holder(agent.owner), _tree_holder(agent.path[0]), tables, cipher)


def was_asked_in_a_turn(tables: Tables, request: Request) -> bool:
    """If it was, the key behind the request is only a front end for the session."""
    path = request.rules.agent_path
    root = Agents(tables.db).get(path[0]) if path else None
    return root is not None and root.turn_id is not None


def _key_holder(name: str) -> str:
    return f"key:{name}"


def _tree_holder(root_id: str) -> str:
    return f"agent:{root_id}"


def _is_strong(value: str) -> bool:
    return len(value.strip()) >= SHORTEST_STRONG_SECRET


def _hold(
    txn: Transaction, holder: str, request: Request, ref: str, value: str, forms: set[str]
) -> None:
    cipher = txn.cipher
    fingerprints = tuple(
        Fingerprint(
            length=len(form),
            digest=cipher.fingerprint(form),
            hint=hint_of(form) ^ _mask(ref, cipher),
        )
        for form in forms
    )
    has_a_key = txn.config.key(request.rules.owner) is not None
    may_be_from_a_front_end = has_a_key and was_asked_in_a_turn(txn, request)
    may_be_a_command = may_be_from_a_front_end and not is_only_data(value.strip())
    held = HeldSecret(ref=ref, fingerprints=fingerprints, may_be_a_command=may_be_a_command)
    Secrets(txn.db).hold(holder, held, MOST_FORGOTTEN)


def _held_by(
    key: str, tree: str | None, tables: Tables, cipher: Cipher
) -> tuple[HiddenSecret, ...]:
    hidden: list[HiddenSecret] = []
    for held, encrypted in Secrets(tables.db).held_by(key, tree):
        value = None
        with suppress(SecretUnreadableError):
            value = cipher.decrypt(encrypted) if encrypted else None
        if value is None:
            hidden += (_forgotten(held, it, cipher) for it in held.fingerprints)
        else:
            hidden += (KnownSecret(form, held.may_be_a_command) for form in forms_of(value))
    return tuple(hidden)


def _forgotten(held: HeldSecret, fingerprint: Fingerprint, cipher: Cipher) -> ForgottenSecret:
    return ForgottenSecret(
        length=fingerprint.length,
        hint=None if fingerprint.hint is None else fingerprint.hint ^ _mask(held.ref, cipher),
        is_it=lambda text: cipher.fingerprint(text) == fingerprint.digest,
        may_be_a_command=held.may_be_a_command,
    )


def _mask(ref: str, cipher: Cipher) -> int:
    """Without the key, a stored hint says nothing of the secret."""
    return int(cipher.fingerprint(f"hint {ref}")[:2], 16)
