"""What an origin does with a session. Each function is part of its caller's transaction."""

from gateway.model.actors import Actor
from gateway.model.agents import Agent
from gateway.model.errors import NotPendingError
from gateway.model.responses import Response
from gateway.model.tokens import AGENT_ID_PREFIX, new_id
from gateway.model.turns import SESSION_ID_PREFIX, Prompt, Session, Turn
from gateway.services import agents, deciding, lifecycle
from gateway.services.core import Core
from gateway.services.ledger import Ledger
from gateway.turns import lineup


def admit_agent(ledger: Ledger, role: str, owner: str, key_role: str | None = None) -> str:
    """Add a root agent that is named after its role, and return its id."""
    agent_id = new_id(AGENT_ID_PREFIX)
    agent = Agent(
        id=agent_id,
        name=role,
        role=role,
        owner=owner,
        tree=agent_id,
        created_at=ledger.now,
        key_role=key_role,
    )
    return agents.admit(ledger, agent).agent_id


def open_session(ledger: Ledger, agent_id: str, origin: str, **details: object) -> Session:
    """For a root agent, whose tokens its turns issue from now on. `details` are `Session`'s."""
    agent = ledger.tx.agents.get(agent_id)
    assert agent is not None and agent.tree == agent.id
    session = Session.model_validate(
        {
            "id": new_id(SESSION_ID_PREFIX),
            "origin": origin,
            "owner": agent.owner,
            "role": agent.role,
            "agent_id": agent.id,
            "active_at": ledger.now,
            **details,
        }
    )
    ledger.tx.sessions.add(session)
    if agent.session_id is None and not session.one_shot:
        agent = agent.model_copy(update={"session_id": session.id})
    ledger.tx.agents.save(agent, token_hash=None)
    return session


def send(ledger: Ledger, session_id: str, prompt: Prompt) -> Turn:
    """Queue a turn. The session's question, if it has one, is voided."""
    session, turn = lineup.add_turn(ledger, lineup.take(ledger, session_id), prompt)
    session, turn = lineup.void_question(ledger, session, turn)
    lineup.start_next(ledger, session)
    return turn


def answer(
    ledger: Ledger,
    session_id: str,
    request_id: str,
    actor: Actor,
    response: Response,
    beside: Prompt,
) -> Turn | None:
    """Answer the session's question, and return the turn that this queued, with `beside` added.

    None if the answer is only one of the voices that the request needs.
    """
    session = lineup.take(ledger, session_id)
    asker = ledger.tx.turns.that_asked(request_id)
    if asker is None or asker.session_id != session_id:
        raise NotPendingError(f"This session has not asked {request_id!r}.")
    deciding.answer(ledger, lifecycle.take(ledger, request_id), actor, response)
    turn = ledger.tx.turns.at(session_id, session.turns + 1)
    return turn and lineup.save_turn(ledger, turn, prompt=_joined(turn.prompt, beside))


def _joined(answer: Prompt, beside: Prompt) -> Prompt:
    def followed(text: str) -> str:
        return f"{text}\n\n{beside.text}" if beside.text else text

    texts = {"text": followed(answer.text), "recap": answer.recap and followed(answer.recap)}
    return beside.model_copy(update=texts)


async def wait_for_end(core: Core, turn_id: str, seconds: float) -> Turn | None:
    """The turn as soon as it has ended, or as it stands when time is up or the gateway stops."""
    return await core.signals.look_until(
        lineup.turn_topic(turn_id),
        lambda: core.store.glance(lambda tx: tx.turns.get(turn_id)),
        lambda turn: turn is None or turn.ended,
        seconds,
    )
