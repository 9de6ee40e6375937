"""`access.may_read`, restated for many requests at once. A property test holds the two equal."""

from gateway.model.actors import Actor, AgentActor, PersonActor, session_globs
from gateway.model.brain import READ_ALL
from gateway.model.queue import Sight


def sight_of(actor: Actor) -> Sight:
    sessions = session_globs(actor)
    if actor.holds(READ_ALL):
        return Sight(sessions)
    if isinstance(actor, PersonActor):
        addressees = None if actor.person.owner else tuple(sorted(actor.person.aliases))
        return Sight(sessions, addressees=addressees)
    if isinstance(actor, AgentActor):
        return Sight(sessions, agent_id=actor.agent.id)
    return Sight(sessions, owner=actor.key.name)
