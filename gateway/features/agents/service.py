"""Registering agents, ending them, and closing or releasing the requests that they leave."""

import asyncio
from functools import partial

from gateway.core import lifecycle
from gateway.core.context import AppContext
from gateway.core.logic import resolutions
from gateway.core.logic.access import as_asker, reaches_agent
from gateway.core.signals import tree_topic
from gateway.core.transaction import Transaction
from gateway.features.agents.logic import HOOK_OWNER_PREFIX, key_digest, new_agent
from gateway.features.agents.parent_first import release_if_parent_ended
from gateway.features.agents.reading import find_agent
from gateway.features.agents.sql import Agents
from gateway.features.grants.spending import spend_if_granted
from gateway.infra.text.redaction import Redactor
from gateway.model import clock
from gateway.model.actors import Actor, Agent, AgentActor, Asker, NewAgent
from gateway.model.capabilities import REGISTER_CHILDREN
from gateway.model.errors import InvalidInputError, UnauthorizedError
from gateway.model.tokens import AGENT_ID_PREFIX, hash_token, new_id, new_token
from gateway.ports.hooks import AgentToken

_AGENTS_AT_ONCE = 200


# Registering


async def register_agent(ctx: AppContext, actor: Actor, sent: NewAgent) -> AgentToken:
    asker = as_asker(actor)
    sent = _redacted(sent, ctx.redactor_for(actor))

    def register(txn: Transaction) -> AgentToken:
        parent = _parent_for(txn, asker, sent.parent_id)
        agent_id = new_id(AGENT_ID_PREFIX)
        agent = new_agent(agent_id, sent, asker, parent, txn.config, txn.brain, txn.now)
        spend_if_granted(txn, asker, REGISTER_CHILDREN)
        return add_agent(txn, agent)

    return await ctx.write(register)


async def start_hook_agent(
    ctx: AppContext,
    hook: str,
    role: str,
    task: str,
    responds_to: str | None,
    *,
    interactive: bool = False,
) -> AgentToken:
    """Register the agent that a hook runs. No key stands behind it."""
    agent_id = new_id(AGENT_ID_PREFIX)
    agent = Agent(
        id=agent_id,
        name=hook,
        role=role,
        owner=HOOK_OWNER_PREFIX + hook,
        tree=agent_id,
        created_at=clock.now(),
        task=ctx.redactor.text(task),
        interactive=interactive,
        responds_to=responds_to,
    )
    return await ctx.write(lambda txn: add_agent(txn, agent))


def add_agent(txn: Transaction, agent: Agent) -> AgentToken:
    """Store a new agent, and make its token."""
    token = new_token("agent")
    digest = key_digest(agent.owner, txn.config, txn.cipher)
    Agents(txn.db).add(agent, hash_token(token), digest)
    if agent.run_id:
        txn.runs.add_starters(agent.owner, agent.run_id, agent.started_by)
    return AgentToken(agent.id, token)


def adopt_agent(txn: Transaction, agent_id: str, owner: str) -> None:
    """Tie the agent to its key's present token, which has continued the agent's session."""
    if digest := key_digest(owner, txn.config, txn.cipher):
        Agents(txn.db).set_key_digest(agent_id, digest)


def _redacted(sent: NewAgent, redactor: Redactor) -> NewAgent:
    """Secrets are taken out of its texts. One in any other field is refused."""
    redact = redactor.text
    sent = sent.model_copy(update={"name": redact(sent.name), "task": redact(sent.task or "")})
    if sent.available:
        sources = (it.model_copy(update={"label": redact(it.label)}) for it in sent.available)
        sent = sent.model_copy(update={"available": tuple(sources)})
    redactor.refuse_known(sent.to_json())
    return sent


def _parent_for(txn: Transaction, asker: Asker, parent_id: str | None) -> Agent | None:
    if isinstance(asker, AgentActor):
        Agents(txn.db).lock_tree(asker.agent.tree)
        check_still_running(txn, asker.agent)
        return asker.agent
    if parent_id is None:
        return None
    parent = Agents(txn.db).get(parent_id)
    if parent is None or not reaches_agent(parent, asker) or parent.ended_at:
        raise InvalidInputError(f"This key has no running agent {parent_id!r}.", param="parentId")
    return parent


# Ending


async def end_agent(ctx: AppContext, actor: Actor, agent_id: str, *, subtree: bool) -> None:
    await ctx.write(lambda txn: _end(txn, find_agent(txn, actor, agent_id), actor, subtree=subtree))


async def end_agents_of_old_tokens(ctx: AppContext) -> None:
    """A key's token may have been replaced because it leaked, so its agents must end too."""
    digests = {
        key.name: digest
        for key in ctx.config.keys
        if (digest := key_digest(key.name, ctx.config, ctx.cipher))
    }

    def find_trees(txn: Transaction) -> set[str]:
        agents = Agents(txn.db)
        for name, digest in digests.items():
            agents.fill_in_key_digest(name, digest)
        return agents.trees_with_old_digests(digests.values(), _AGENTS_AT_ONCE)

    def end_in(tree: str, txn: Transaction) -> None:
        agents = Agents(txn.db)
        agents.lock_tree(tree)
        _end_all(txn, tree, agents.clear_old_digests(tree, digests.values()), actor=None)

    while trees := await ctx.write(find_trees):
        await asyncio.gather(*(ctx.write(partial(end_in, tree)) for tree in trees))


def retire_agent(txn: Transaction, agent_id: str, waiting_for: str | None = None) -> None:
    """The agent's program has stopped, so the agent loses its token and its blocking requests.

    It also ends, unless it is `waiting_for` the answer to a request, which stays open.
    """
    agents = Agents(txn.db)
    agent = agents.get(agent_id)
    if agent and waiting_for:
        agents.save(agent, token_hash=None)
        _cancel_or_release_requests(txn, agent.tree, {agent.id}, actor=None, except_id=waiting_for)
    elif agent:
        _end(txn, agent, actor=None, subtree=False)


def mark_agent_ended(txn: Transaction, agent_id: str) -> None:
    """End an agent whose requests `retire_agent` has already dealt with."""
    if agent := Agents(txn.db).get(agent_id):
        _record_end(txn, agent)


def check_still_running(txn: Transaction, agent: Agent) -> None:
    """Call it under the tree's lock: the agent may have ended since its token was checked."""
    current = Agents(txn.db).get(agent.id)
    if current is None or current.ended_at:
        raise UnauthorizedError(f"The agent {agent.id} has ended.")


def _end(txn: Transaction, agent: Agent, actor: Actor | None, *, subtree: bool) -> None:
    agents = Agents(txn.db)
    agents.lock_tree(agent.tree)
    if subtree:
        ending = [member for member in agents.in_tree(agent.tree) if agent.id in member.path]
    else:
        ending = [agent]
    _end_all(txn, agent.tree, ending, actor)


def _end_all(txn: Transaction, tree: str, ending: list[Agent], actor: Actor | None) -> None:
    for member in ending:
        _record_end(txn, member)
    txn.topics.add(tree_topic(tree))
    _cancel_or_release_requests(txn, tree, {member.id for member in ending}, actor)


def _record_end(txn: Transaction, agent: Agent) -> None:
    ended = agent.model_copy(update={"ended_at": agent.ended_at or txn.now})
    Agents(txn.db).save(ended, token_hash=None)


def _cancel_or_release_requests(
    txn: Transaction, tree: str, ended: set[str], actor: Actor | None, except_id: str | None = None
) -> None:
    """Cancel the blocking requests of the `ended` agents, and release those held for them."""
    for locked in txn.requests.pending_in_tree(tree, lock=True):
        if locked.id == except_id:
            continue
        request = lifecycle.apply_deadlines(txn, locked)
        path = request.rules.agent_path
        if not request.pending or not path:
            continue
        if path[-1] in ended and request.context.blocking:
            reason = "The agent that asked has ended."
            lifecycle.close(txn, request, resolutions.by_cancelling(actor, reason, txn.now))
        else:
            release_if_parent_ended(txn, request, ended)
