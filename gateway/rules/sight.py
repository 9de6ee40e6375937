"""`access.may_read`, restated for many requests at once. A property test holds the two equal."""

from gateway.model.actors import (
    Actor,
    AgentActor,
    KeyActor,
    PersonActor,
    SupervisorActor,
    session_globs,
)
from gateway.model.capabilities import READ_ALL
from gateway.model.queue import Sight


def sight_of(actor: Actor) -> Sight:
    sessions = session_globs(actor)
    if actor.holds(READ_ALL):
        return Sight(sessions)
    match actor:
        case PersonActor() if actor.only_request:
            return Sight(sessions=())  # a guest has one request's page, and no list
        case PersonActor(person) if person.owner:
            return Sight(sessions)
        case PersonActor(person):
            return Sight(sessions, addressees=tuple(sorted(person.aliases)), routed_to=actor.name)
        case AgentActor(agent):
            return Sight(sessions, agent_id=agent.id)
        case KeyActor(key):
            return Sight(sessions, owner=key.name, routed_to=actor.name)
        case SupervisorActor(_, scope):
            return Sight(sessions, runs=scope.runs)
    return Sight(sessions=())  # an outside responder's token reads nothing
