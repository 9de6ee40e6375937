"""Registering agents, and handling the questions of their descendants."""

from collections.abc import Sequence
from typing import Unpack

from sayso.calls.queue import id_of
from sayso.fields import AgentFields, to_wire
from sayso.plans import Call, Plan, fetch, path_of
from sayso.results import Agent, AgentInbox, AgentState, Request


def _agent_path(agent: Agent | str) -> str:
    return path_of("agents", agent.agent_id if isinstance(agent, Agent) else agent)


def _about(request: Request | str | None) -> dict[str, str]:
    return {} if request is None else {"hitlId": id_of(request)}


def register_agent(name: str, **fields: Unpack[AgentFields]) -> Plan[Agent]:
    """Register an agent. Called with an agent's token, it registers a child of that agent."""
    return fetch(Call("POST", "/v1/agents", to_wire({"name": name, **fields})), Agent.from_json)


def get_agent(agent: Agent | str, *, wait: float = 0) -> Plan[AgentState]:
    """Read an agent's state, waiting up to `wait` seconds for it to ask or end."""
    return fetch(Call("GET", _agent_path(agent), wait=wait), AgentState.from_json)


def agent_inbox(
    agent: Agent | str, *, wait: float = 0, after: str | None = None
) -> Plan[AgentInbox]:
    """Read its descendants' open questions, waiting up to `wait` seconds for one past `after`."""
    call = Call("GET", f"{_agent_path(agent)}/inbox", params=to_wire({"after": after}), wait=wait)
    return fetch(call, AgentInbox.from_json)


def answer_agent(
    asker: Agent | str,
    answer: str | Sequence[str | Sequence[str]],
    *,
    hitl_id: Request | str | None = None,
) -> Plan[Request]:
    """Answer a descendant's question, in text or with an option's id or label.

    A list holds several options of one question, or one entry for each question.
    """
    body = {"answer": answer, **_about(hitl_id)}
    return fetch(Call("POST", f"{_agent_path(asker)}/answer", body), Request.from_json)


def escalate_agent(
    asker: Agent | str, note: str | None = None, *, hitl_id: Request | str | None = None
) -> Plan[Request]:
    """Send a descendant's held question to a person now, with `note` above it."""
    body = to_wire({"note": note, **_about(hitl_id)})
    return fetch(Call("POST", f"{_agent_path(asker)}/escalate", body), Request.from_json)


def end_agent(agent: Agent | str, *, subtree: bool = False) -> Plan[None]:
    """Revoke an agent's token and cancel its blocking requests."""
    yield Call("POST", f"{_agent_path(agent)}/end", {"subtree": subtree})
