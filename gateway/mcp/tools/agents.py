"""Tools with which a parent registers, watches and answers its descendants."""

from gateway.api.agents import ParentAnswer, ParentEscalation, Registered, agent_row
from gateway.mcp.arguments import AboutAgent, Json, Patience
from gateway.mcp.caller import Caller
from gateway.mcp.results import labelled, request_result
from gateway.mcp.tool import tool
from gateway.model.agents import NewAgent
from gateway.rules.limits import fields_open_to
from gateway.rules.lineage import CHILD_FIELDS_FOR_MODELS
from gateway.rules.views import row_of
from gateway.services.agents import Agents
from gateway.services.asking import as_asker
from gateway.services.parents import Parents


def _child_fields(caller: Caller) -> set[str]:
    return fields_open_to(as_asker(caller.actor), CHILD_FIELDS_FOR_MODELS)


@tool(Caller.may_register_agents, shown=_child_fields)
async def agent_create(caller: Caller, child: NewAgent) -> Json:
    agent = await Agents(caller.core).register(caller.actor, child)
    return Registered(agent_id=agent.agent_id, token=agent.token).to_json()


@tool(Caller.may_watch_agents, reads_only=True)
async def agent_get(caller: Caller, about: AboutAgent) -> Json:
    standing = await Parents(caller.core).standing(caller.actor, about.agent_id)
    return labelled(caller, agent_row(standing).to_json())


@tool(Caller.may_watch_agents, reads_only=True)
async def agent_await(caller: Caller, about: AboutAgent, patience: Patience) -> Json:
    standing = await Parents(caller.core).standing(caller.actor, about.agent_id, patience.wait)
    result = {"status": standing.status, **agent_row(standing).current.to_json()}
    return labelled(caller, result) if standing.waits_for else result


@tool(Caller.may_answer_agents)
async def agent_answer(caller: Caller, about: AboutAgent, said: ParentAnswer) -> Json:
    parents = Parents(caller.core)
    answered = await parents.answer(caller.actor, about.agent_id, said.answer, said.hitl_id)
    return request_result(caller, row_of(answered))


@tool(Caller.may_answer_agents)
async def agent_escalate(caller: Caller, about: AboutAgent, said: ParentEscalation) -> Json:
    parents = Parents(caller.core)
    escalated = await parents.escalate(caller.actor, about.agent_id, said.note, said.hitl_id)
    return request_result(caller, row_of(escalated))


TOOLS = (agent_create, agent_get, agent_await, agent_answer, agent_escalate)
