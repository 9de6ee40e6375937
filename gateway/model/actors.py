"""Agents, and the actors that a call can come from. A credential asks or decides, never both."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import StrictBool

from gateway.model.brain import Role, Source, Sources
from gateway.model.capabilities import Subject
from gateway.model.json_model import JsonModel, LongText, Maybe, Name, Time, item_limit
from gateway.model.responses import Responder
from gateway.model.secrets import HiddenSecret
from gateway.model.settings import Key, Person, Supervisor

API = "api"
INBOX = "inbox"
REMEMBERED = "remembered"
ALLOWANCE = "allowance"

MOST_DEPTH = 32


class Ancestor(JsonModel):
    agent_id: str
    name: str
    role: str


class Agent(JsonModel):
    """What a child inherits is copied to it when it is registered, as none of it changes."""

    id: str
    name: str
    role: str
    owner: str  # the name of the key behind its tree, or `hook:<name>`
    tree: str  # what its limits are counted over: the root agent, or a model's key
    created_at: Time
    lineage: tuple[Ancestor, ...] = ()  # the root first, the parent last
    key_role: Maybe[str] = None  # the role of the model's key at the root, if it is one
    task: Maybe[str] = None
    chat: Maybe[str] = None
    addressee: Maybe[str] = None
    business: bool = False
    interactive: bool = True
    session_id: Maybe[str] = None
    run_id: Maybe[str] = None
    started_by: tuple[str, ...] = ()
    responds_to: Maybe[str] = None  # the request whose `hitl:responded` started it
    subjects: tuple[str, ...] = ()  # those that its key added, whose grants it holds too
    available: tuple[Source, ...] = ()  # what its `source_choice` offers
    turn_id: Maybe[str] = None  # the turn that its token was last issued for
    ended_at: Maybe[Time] = None

    @property
    def parent_id(self) -> str | None:
        return self.lineage[-1].agent_id if self.lineage else None

    @property
    def path(self) -> tuple[str, ...]:
        """The ids from the root down to this agent."""
        return (*(ancestor.agent_id for ancestor in self.lineage), self.id)

    @property
    def roles_above(self) -> tuple[str, ...]:
        roles = tuple(ancestor.role for ancestor in self.lineage)
        return (self.key_role, *roles) if self.key_role else roles


class NewAgent(JsonModel):
    name: Name
    role: Name | None = None
    task: LongText | None = None
    parent_id: Name | None = None
    chat: Name | None = None
    addressee: Name | None = None
    business: StrictBool = False
    interactive: StrictBool | None = None
    session_id: Name | None = None
    run_id: Name | None = None
    started_by: Name | None = None
    available: Sources | None = None
    subjects: Annotated[tuple[Subject, ...], item_limit(32)] = ()


@dataclass(frozen=True, slots=True)
class PersonActor:
    person: Person
    surface: str  # `api`, `inbox`, or a platform's name
    key: Key | None = None
    vouched_by: str | None = None  # the outside responder that says this person answered
    only_request: str | None = None  # a guest, let into the inbox by this request's private link
    grant_id: str | None = None  # a remembered approval or an allowance that answers for them

    @property
    def name(self) -> str:
        return self.person.name

    @property
    def responder(self) -> Responder:
        if self.grant_id:
            return Responder.ALLOWANCE if self.surface == ALLOWANCE else Responder.REMEMBERED
        if self.vouched_by:
            return Responder.OTHER
        if is_model(self):
            return Responder.ASSISTANT
        return Responder.DASHBOARD if self.surface == INBOX else Responder.PERSON

    def holds(self, capability: str) -> bool:
        return self.key is not None and capability in self.key.capabilities


@dataclass(frozen=True, slots=True)
class KeyActor:
    key: Key
    role: Role
    granted: frozenset[str] = frozenset()  # as for an agent, if a model holds the key
    secrets: tuple[HiddenSecret, ...] = field(
        default=(), repr=False
    )  # to keep out of all that it says
    surface = API
    responder = Responder.OTHER

    @property
    def name(self) -> str:
        return f"key:{self.key.name}"

    def holds(self, capability: str) -> bool:
        own = capability in self.key.capabilities or capability in self.granted
        return own or self.role.holds(capability)


@dataclass(frozen=True, slots=True)
class FrontEndActor(KeyActor):
    """A key that passes on its user's answer to a session that it began. No token maps to one."""

    agent_id: str = field(kw_only=True)  # the agent of that session


@dataclass(frozen=True, slots=True)
class AgentActor:
    agent: Agent
    role: Role
    key: Key | None  # the key behind its tree; a hook's agent has none
    granted: frozenset[str] = frozenset()  # the gateway's own capabilities that grants give it
    secrets: tuple[HiddenSecret, ...] = field(
        default=(), repr=False
    )  # to keep out of all that it says
    surface = API
    responder = Responder.AGENT

    @property
    def name(self) -> str:
        return f"agent:{self.agent.id}"

    def holds(self, capability: str) -> bool:
        return capability in self.granted or self.role.holds(capability)


@dataclass(frozen=True, slots=True)
class SupervisorActor:
    key: Key
    scope: Supervisor
    surface = API
    responder = Responder.BOSS

    @property
    def name(self) -> str:
        return f"key:{self.key.name}"

    def holds(self, capability: str) -> bool:
        return capability in self.key.capabilities


@dataclass(frozen=True, slots=True)
class WebhookActor:
    """An outside responder, known by the token that its tier was sent."""

    webhook: str
    key = None
    surface = "webhook"
    responder = Responder.OTHER

    @property
    def name(self) -> str:
        return f"webhook:{self.webhook}"

    def holds(self, capability: str) -> bool:
        return False


Asker = KeyActor | AgentActor
Machine = Asker | SupervisorActor | WebhookActor
Actor = PersonActor | Machine


def is_model(actor: Actor) -> bool:
    """Whether a model holds the credential."""
    return isinstance(actor, AgentActor) or (actor.key is not None and actor.key.model)


def owner_of(asker: Asker) -> str:
    """What stands behind an asker: a key's name or, for an agent, maybe a hook or a bot."""
    return asker.agent.owner if isinstance(asker, AgentActor) else asker.key.name


def session_globs(actor: Actor) -> tuple[str, ...] | None:
    """The sessions that the actor is limited to, or None for no limit."""
    return actor.key.sessions if actor.key else None


def reaches_session(actor: Actor, session_id: str | None) -> bool:
    return actor.key is None or actor.key.reaches(session_id)
