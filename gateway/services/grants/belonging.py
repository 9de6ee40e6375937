"""Whose a subject is, when someone other than its key names it."""

from gateway.model.errors import InvalidInputError
from gateway.model.subjects import AGENT, HOOK, KEY, ROLE, RUN, SESSION, split
from gateway.model.tokens import AGENT_ID_PREFIX
from gateway.services.ledger import Ledger


def key_behind(ledger: Ledger, subject: str, given: str | None) -> str | None:
    """The one key that a grant for this subject serves, or None if it serves any."""
    asking_keys = [key.name for key in ledger.config.keys if key.asks]
    if given is not None and given not in asking_keys:
        message = f"key must name an asking key: {', '.join(asking_keys)}."
        raise InvalidInputError(message, param="key")
    subject_type, name = split(subject)
    if subject_type in (SESSION, RUN):
        return given or _only(ledger.tx.runs.keys_using(subject_type, name) or asking_keys, subject)
    if subject_type == ROLE and name not in ledger.brain.roles:
        raise _unknown(f"role {name!r}. The roles are: {', '.join(sorted(ledger.brain.roles))}")
    own = _own_key(ledger, subject, asking_keys)
    if own and given and own != given:
        raise InvalidInputError(f"{subject} is not of the key {given}. Leave it out.", param="key")
    return own or given


def _own_key(ledger: Ledger, subject: str, asking_keys: list[str]) -> str | None:
    subject_type, name = split(subject)
    if subject_type == AGENT and name.startswith(AGENT_ID_PREFIX):
        agent = ledger.tx.agents.get(name)
        if agent is None:
            raise _unknown(f"agent {name!r}")
        return agent.owner
    if subject_type == KEY:
        if name not in asking_keys:
            raise _unknown(f"asking key {name!r}")
        return name
    return subject if subject_type == HOOK else None


def _only(keys: list[str], subject: str) -> str:
    if len(keys) != 1:
        message = f"Sessions and runs belong to a key. Say whose {subject} is, with key"
        raise InvalidInputError(f"{message}: {', '.join(keys)}.", param="key")
    return keys[0]


def _unknown(what: str) -> InvalidInputError:
    return InvalidInputError(f"There is no {what}.", param="subject")
