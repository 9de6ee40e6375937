"""Who a caller is by now. The config may change while a call waits, or while its body arrives."""

from dataclasses import replace

from gateway.core.logic.limits import role_named
from gateway.model.actors import Actor, AgentActor, KeyActor, PersonActor, SupervisorActor
from gateway.model.brain import Brain
from gateway.model.errors import UnauthorizedError
from gateway.model.settings import Config, Key

_KEY_IS_GONE = "The key behind this call has been removed from the config, or replaced."
_PERSON_IS_GONE = "You have been removed from the gateway's config."


def current_actor(actor: Actor, config: Config, brain: Brain) -> Actor:
    """With the rights that it has now. Raises `UnauthorizedError` if it has none."""
    key = actor.key and _current_key(actor.key, config)
    match actor:
        case PersonActor(only_request=None):
            person = config.listed(actor.name)
            if person is None:
                raise UnauthorizedError(_PERSON_IS_GONE)
            return replace(actor, person=person, key=key)
        case KeyActor() if key and key is not actor.key:
            return replace(actor, key=key, role=role_named(brain, key.role))
        case SupervisorActor() if key and key.supervisor:
            return SupervisorActor(key, key.supervisor)
        case AgentActor() if key is not actor.key:
            return replace(actor, key=key)
    return actor


def _current_key(used: Key, config: Config) -> Key:
    key = config.key(used.name)
    if key is None or not key.is_held_like(used):
        raise UnauthorizedError(_KEY_IS_GONE)
    return key
