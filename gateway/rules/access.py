"""Who may read a request, and who may decide it. Every surface comes through `judge`."""

from enum import StrEnum

from gateway.model.actors import (
    Actor,
    AgentActor,
    KeyActor,
    PersonActor,
    is_model,
    reaches_session,
)
from gateway.model.agents import Agent
from gateway.model.brain import DENY_AND_CANCEL, READ_ALL
from gateway.model.requests import Request, Verb


class Rule(StrEnum):
    SCOPE = "scope"
    SEPARATION = "separation"
    HUMAN_ONLY = "human_only"
    OWNER_ONLY = "owner_only"
    ADDRESSEE = "addressee"
    TIER = "tier"


# Neither can ever let something go ahead.
_STOPPING = frozenset({Verb.DENY, Verb.CANCEL})


def judge(request: Request, actor: Actor, verb: Verb) -> Rule | None:
    """The first rule that refuses, or None if the actor may do this."""
    if not reaches_session(actor, request.context.session_id):
        return Rule.SCOPE
    if verb is Verb.CANCEL and is_asker(request, actor):
        return None
    if verb in _STOPPING and actor.holds(DENY_AND_CANCEL) and may_read(request, actor):
        return None
    if isinstance(actor, PersonActor):
        return _judge_person(request, actor, verb)
    return _judge_machine(request, actor, verb)


def _judge_machine(request: Request, actor: KeyActor | AgentActor, verb: Verb) -> Rule | None:
    is_ancestor = isinstance(actor, AgentActor) and actor.agent.id in request.rules.agent_path[:-1]
    if isinstance(actor, AgentActor) and not is_ancestor:
        return Rule.SCOPE
    if actor.name == request.rules.credential:
        return Rule.SEPARATION
    if request.rules.human_only and verb is not Verb.ESCALATE:
        return Rule.HUMAN_ONLY
    # An ancestor answers for its descendants, but withdraws only its own requests.
    return None if is_ancestor and verb is not Verb.CANCEL else Rule.TIER


def _judge_person(request: Request, actor: PersonActor, verb: Verb) -> Rule | None:
    if request.rules.human_only and is_model(actor) and verb not in _STOPPING:
        return Rule.HUMAN_ONLY
    if actor.person.owner:
        return None
    if request.rules.owners_only:
        return Rule.OWNER_ONLY
    return None if request.context.addressee in actor.person.aliases else Rule.ADDRESSEE


def is_asker(request: Request, actor: Actor) -> bool:
    """An asking key stands behind its agents' requests too."""
    if isinstance(actor, KeyActor):
        return request.rules.owner == actor.key.name
    if isinstance(actor, AgentActor):
        return request.rules.agent_path[-1:] == (actor.agent.id,)
    return False


def may_read(request: Request, actor: Actor) -> bool:
    if not reaches_session(actor, request.context.session_id):
        return False
    if actor.holds(READ_ALL):
        return True
    if isinstance(actor, PersonActor):
        return actor.person.owner or request.context.addressee in actor.person.aliases
    if isinstance(actor, AgentActor):
        return actor.agent.id in request.rules.agent_path
    return is_asker(request, actor)


def reaches_agent(agent: Agent, actor: Actor) -> bool:
    if not reaches_session(actor, agent.session_id):
        return False
    if isinstance(actor, PersonActor):
        return actor.person.owner
    if isinstance(actor, AgentActor):
        return actor.agent.id in agent.path
    return agent.owner == actor.key.name
