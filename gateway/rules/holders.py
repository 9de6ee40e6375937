"""Which subjects an asker belongs to, and so whose grants it holds."""

from gateway.model.actors import AgentActor, Asker
from gateway.model.agents import Agent
from gateway.model.errors import InvalidInputError
from gateway.model.grants import Holder
from gateway.model.subjects import AGENT, HOOK, KEY, OUR_TYPES, ROLE, RUN, SESSION, named, split


def holder_of(
    asker: Asker,
    agent: Agent | None = None,
    label: str | None = None,
    session_id: str | None = None,
    run_id: str | None = None,
) -> Holder:
    """Its own subject comes first. A key may speak for an `agent`, or for one it only labels."""
    if isinstance(asker, AgentActor):
        return _of_agent(asker.agent, None, None)
    if agent:
        return _of_agent(agent, session_id, run_id)
    names = {
        AGENT: label,
        KEY: asker.key.name,
        ROLE: asker.role.name,
        SESSION: session_id,
        RUN: run_id,
    }
    return Holder(asker.key.name, _subjects(names))


def check_added_subjects(subjects: tuple[str, ...]) -> None:
    for position, subject in enumerate(subjects):
        if split(subject)[0] in OUR_TYPES:
            raise InvalidInputError(
                f"{subject} is of a type that the gateway fills in itself "
                f"({', '.join(OUR_TYPES)}). Use role, sessionId or runId, or a type of your own.",
                param=f"subjects[{position}]",
            )


def _of_agent(agent: Agent, session_id: str | None, run_id: str | None) -> Holder:
    names = {
        AGENT: agent.id,
        ROLE: agent.role,
        SESSION: session_id or agent.session_id,
        RUN: run_id or agent.run_id,
        HOOK: named(agent.owner, HOOK),
    }
    return Holder(agent.owner, (*_subjects(names), *agent.subjects))


def _subjects(names: dict[str, str | None]) -> tuple[str, ...]:
    return tuple(f"{subject_type}:{name}" for subject_type, name in names.items() if name)
