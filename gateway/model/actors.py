"""Who is acting. A credential either asks or decides as a person, never both."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from gateway.model.agents import Agent
from gateway.model.brain import Role
from gateway.model.responses import Responder
from gateway.model.settings import Key, Person

API = "api"
INBOX = "inbox"


@dataclass(frozen=True, slots=True)
class PersonActor:
    person: Person
    surface: str  # `api`, `inbox`, or a platform's name
    key: Key | None = None

    @property
    def name(self) -> str:
        return self.person.name

    @property
    def responder(self) -> Responder:
        return Responder.DASHBOARD if self.surface == INBOX else Responder.PERSON

    def holds(self, capability: str) -> bool:
        return self.key is not None and capability in self.key.capabilities


@dataclass(frozen=True, slots=True)
class KeyActor:
    key: Key
    role: Role
    surface = API
    responder = Responder.OTHER

    @property
    def name(self) -> str:
        return f"key:{self.key.name}"

    def holds(self, capability: str) -> bool:
        return capability in self.key.capabilities or self.role.holds(capability)


@dataclass(frozen=True, slots=True)
class AgentActor:
    agent: Agent
    role: Role
    key: Key | None  # the key behind its tree; a hook's agent has none
    surface = API
    responder = Responder.AGENT

    @property
    def name(self) -> str:
        return f"agent:{self.agent.id}"

    def holds(self, capability: str) -> bool:
        return self.role.holds(capability)


Asker = KeyActor | AgentActor
Actor = PersonActor | Asker


def is_model(actor: Actor) -> bool:
    """Whether a model holds the credential."""
    return isinstance(actor, AgentActor) or (actor.key is not None and actor.key.model)


def session_globs(actor: Actor) -> tuple[str, ...] | None:
    """The sessions that the actor is limited to, or None for no limit."""
    return actor.key.sessions if actor.key else None


def reaches_session(actor: Actor, session_id: str | None) -> bool:
    globs = session_globs(actor)
    if globs is None:
        return True
    return session_id is not None and any(fnmatchcase(session_id, glob) for glob in globs)
