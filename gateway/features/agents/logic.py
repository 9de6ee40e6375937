"""Turning a registration into an agent, and tying the agent to its key's token.

An agent's place in its tree follows from the token that registered it, never from what it says.
"""

from datetime import datetime

from gateway.core.logic.ask_context import resolve_ask_context
from gateway.core.logic.limits import refuse_fields_outside
from gateway.features.grants.logic import check_added_subjects
from gateway.infra.cipher import Cipher
from gateway.model.actors import (
    MOST_DEPTH,
    Agent,
    Ancestor,
    Asker,
    KeyActor,
    NewAgent,
    is_model,
    owner_of,
)
from gateway.model.brain import DEFAULT_ROLE, Brain
from gateway.model.capabilities import REGISTER_CHILDREN
from gateway.model.errors import InvalidInputError, NotOfferedError
from gateway.model.settings import Config

CHILD_FIELDS_FOR_MODELS = frozenset({"name", "task", "interactive", "role"})

# No key stands behind an agent whose owner is a hook or a bot.
HOOK_OWNER_PREFIX = "hook:"
BOT_OWNER_PREFIX = "bot:"
_KEYLESS = (HOOK_OWNER_PREFIX, BOT_OWNER_PREFIX)


def new_agent(
    agent_id: str,
    sent: NewAgent,
    asker: Asker,
    parent: Agent | None,
    config: Config,
    brain: Brain,
    now: datetime,
) -> Agent:
    role = _delegated_role(sent, asker) if is_model(asker) else sent.role or DEFAULT_ROLE.name
    if role not in brain.roles:
        known = ", ".join(sorted(brain.roles))
        raise InvalidInputError(f"There is no role {role!r}. The roles are: {known}.", param="role")
    check_added_subjects(sent.subjects)
    where = resolve_ask_context(sent, parent, asker, config)
    inherits_interactive = parent.interactive if parent else True
    inherited_sources = parent.available if parent else ()
    inherited_subjects = parent.subjects if parent else ()
    agent = Agent(
        id=agent_id,
        name=sent.name,
        role=role,
        owner=owner_of(asker),
        tree=agent_id,
        created_at=now,
        task=sent.task or None,
        chat=where.chat,
        addressee=where.addressee,
        business=where.business,
        interactive=inherits_interactive if sent.interactive is None else sent.interactive,
        session_id=where.session_id,
        run_id=where.run_id,
        started_by=where.started_by,
        available=inherited_sources if sent.available is None else sent.available,
        subjects=tuple(dict.fromkeys((*inherited_subjects, *sent.subjects))),
    )
    if parent:
        return _as_child(agent, parent)
    if isinstance(asker, KeyActor) and asker.key.model:
        return agent.model_copy(update={"tree": asker.name, "key_role": asker.role.name})
    return agent


def key_digest(owner: str, config: Config, cipher: Cipher) -> str | None:
    """A digest of the key's present token. It is keyed, so a backup helps no one guess that."""
    key = config.key(owner)
    return cipher.fingerprint(f"key {key.name} {key.token}") if key and key.asks else None


def outlived_its_key(agent: Agent, digest: str | None, config: Config, cipher: Cipher) -> bool:
    """Whether its key is gone or has a new token. `digest` is the one stored with the agent."""
    if agent.owner.startswith(_KEYLESS):
        return False
    return digest is None or digest != key_digest(agent.owner, config, cipher)


def _delegated_role(sent: NewAgent, asker: Asker) -> str:
    """The role of a model's child, if the model may register this child."""
    own = asker.role
    if not asker.holds(REGISTER_CHILDREN):
        raise NotOfferedError(
            f"The role {own.name} may not register agents: it lacks {REGISTER_CHILDREN}."
        )
    refuse_fields_outside(sent, CHILD_FIELDS_FOR_MODELS, asker)
    if sent.interactive:
        message = "A model may only turn interactive off. Left out, the child inherits it."
        raise InvalidInputError(message, param="interactive")
    allowed = (own.name,) if own.child_roles is None else own.child_roles
    if sent.role is not None and sent.role not in (*allowed, own.name):
        listed = ", ".join(allowed) or "its own role"
        message = f"The role {own.name} may delegate only to: {listed} (delegation.roles)."
        raise InvalidInputError(message, param="role")
    return sent.role or own.name


def _as_child(agent: Agent, parent: Agent) -> Agent:
    if len(parent.path) >= MOST_DEPTH:
        message = f"An agent tree may be at most {MOST_DEPTH} deep."
        raise InvalidInputError(message, param="parentId")
    lineage = (*parent.lineage, Ancestor(agent_id=parent.id, name=parent.name, role=parent.role))
    inherited = {
        "lineage": lineage,
        "tree": parent.tree,
        "key_role": parent.key_role,
    }
    return agent.model_copy(update=inherited)
