"""Finding an agent for a caller who may see it, and saying what the agent is doing."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from gateway.core.context import AppContext
from gateway.core.logic.access import reaches_agent
from gateway.core.reading import wait_as
from gateway.core.signals import tree_topic
from gateway.core.sql.tables import Tables
from gateway.features.agents.sql import Agents
from gateway.model.actors import Actor, Agent, AgentActor, Asker
from gateway.model.errors import InvalidInputError, NotFoundError
from gateway.model.requests import Request
from gateway.model.tokens import AGENT_ID_PREFIX


@dataclass(frozen=True, slots=True)
class AgentState:
    agent: Agent
    waits_for: Request | None

    @property
    def status(self) -> str:
        if self.agent.ended_at:
            return "ended"
        return "awaiting_input" if self.waits_for else "running"


def find_agent(tables: Tables, actor: Actor, agent_id: str) -> Agent:
    """To an actor that may not reach the agent, it does not exist."""
    agent = Agents(tables.db).get(agent_id)
    if agent is None or not reaches_agent(agent, actor):
        raise no_such_agent(agent_id)
    return agent


def no_such_agent(agent_id: str) -> NotFoundError:
    return NotFoundError(f"There is no agent {agent_id!r} that this credential reaches.")


async def agent_behind(ctx: AppContext, asker: Asker, agent_id: str | None) -> Agent | None:
    """The agent that asks. A key may name one of its own. Any other `agentId` is only a label."""
    if isinstance(asker, AgentActor):
        return asker.agent
    if agent_id is None or not agent_id.startswith(AGENT_ID_PREFIX):
        return None
    agent = await ctx.read(lambda tables: Agents(tables.db).get(agent_id), by_key=True)
    if agent is None or not reaches_agent(agent, asker):
        raise InvalidInputError(f"This key has no agent {agent_id}.", param="agentId")
    return agent


async def agent_names(ctx: AppContext, agent_ids: Collection[str]) -> dict[str, str]:
    """This checks no access, so give it only ids from requests that the reader may read."""

    def look_up(tables: Tables) -> dict[str, str]:
        return {agent.id: agent.name for agent in map(Agents(tables.db).get, agent_ids) if agent}

    return await ctx.read(look_up) if agent_ids else {}


async def has_descendants(ctx: AppContext, agent: Agent) -> bool:
    tree = await ctx.read(lambda tables: Agents(tables.db).in_tree(agent.tree))
    return any(member.parent_id == agent.id for member in tree)


def pending_requests_of(tables: Tables, agent: Agent) -> list[Request]:
    pending = tables.requests.pending_in_tree(agent.tree)
    return [request for request in pending if request.rules.agent_path == agent.path]


async def watch_agent(ctx: AppContext, actor: Actor, agent_id: str, wait: float = 0) -> AgentState:
    """The agent's state, once it has asked or ended, or else after `wait` seconds."""
    agent = await ctx.read(lambda tables: find_agent(tables, actor, agent_id))
    return await wait_as(
        ctx,
        actor,
        tree_topic(agent.tree),
        lambda actor: ctx.read(partial(_state_of, actor, agent_id)),
        lambda state: state.status != "running",
        wait,
    )


def _state_of(actor: Actor, agent_id: str, tables: Tables) -> AgentState:
    agent = find_agent(tables, actor, agent_id)
    pending = pending_requests_of(tables, agent)
    blocking = [request for request in pending if request.context.blocking]
    return AgentState(agent, next(iter(blocking or pending), None))
