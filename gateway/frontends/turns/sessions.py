"""What a source does with a session: open it, send it a message, answer it and wait for it."""

from gateway.core import lifecycle
from gateway.core.context import AppContext
from gateway.core.transaction import Transaction
from gateway.features.agents.service import add_agent
from gateway.features.agents.sql import Agents
from gateway.flows.answer_request import apply_answer
from gateway.frontends.turns import turn_queue
from gateway.frontends.turns.model import SESSION_ID_PREFIX, Prompt, Session, Turn
from gateway.frontends.turns.sql import Sessions, Turns
from gateway.model.actors import Actor, Agent
from gateway.model.errors import NotPendingError
from gateway.model.responses import Response
from gateway.model.tokens import AGENT_ID_PREFIX, new_id


def add_session_agent(txn: Transaction, role: str, owner: str, key_role: str | None) -> str:
    """Add a root agent that is named after its role, and return its id."""
    agent_id = new_id(AGENT_ID_PREFIX)
    agent = Agent(
        id=agent_id,
        name=role,
        role=role,
        owner=owner,
        tree=agent_id,
        created_at=txn.now,
        key_role=key_role,
    )
    return add_agent(txn, agent).agent_id


def open_session(txn: Transaction, agent_id: str, origin: str, **details: object) -> Session:
    """`details` are fields of `Session`. Each turn gives the root agent a new token."""
    agent = Agents(txn.db).get(agent_id)
    assert agent is not None and agent.tree == agent.id
    session = Session.model_validate(
        {
            "id": new_id(SESSION_ID_PREFIX),
            "origin": origin,
            "owner": agent.owner,
            "role": agent.role,
            "agent_id": agent.id,
            "active_at": txn.now,
            **details,
        }
    )
    Sessions(txn.db).add(session)
    if agent.session_id is None and not session.one_shot:
        agent = agent.model_copy(update={"session_id": session.id})
    Agents(txn.db).save(agent, token_hash=None)
    return session


def send_message(txn: Transaction, session_id: str, prompt: Prompt) -> Turn:
    """Queue a turn. The session's question, if it has one, is voided."""
    session, turn = turn_queue.add_turn(txn, turn_queue.lock_session(txn, session_id), prompt)
    session, turn = turn_queue.void_question(txn, session, turn)
    turn_queue.start_next(txn, session)
    return turn


def answer_question(
    txn: Transaction,
    session_id: str,
    request_id: str,
    actor: Actor,
    response: Response,
    beside: Prompt,
) -> Turn | None:
    """Answer the session's question, and return the turn that this queued, with `beside` added.

    Returns None if the answer is only one of the votes that the request needs.
    """
    session = turn_queue.lock_session(txn, session_id)
    turn_that_asked = Turns(txn.db).that_asked(request_id)
    if turn_that_asked is None or turn_that_asked.session_id != session_id:
        raise NotPendingError(f"This session has not asked {request_id!r}.")
    apply_answer(txn, lifecycle.lock_request(txn, request_id), actor, response)
    turn = Turns(txn.db).at(session_id, session.turns + 1)
    return turn and turn_queue.save_turn(txn, turn, prompt=_joined(turn.prompt, beside))


async def wait_for_end(ctx: AppContext, turn_id: str, seconds: float) -> Turn | None:
    """The turn as soon as it has ended, or as it stands when time is up or the gateway stops."""
    return await ctx.signals.look_until(
        turn_queue.turn_topic(turn_id),
        lambda: ctx.read(lambda tables: Turns(tables.db).get(turn_id), by_key=True),
        lambda turn: turn is None or turn.ended,
        seconds,
    )


def _joined(answer: Prompt, beside: Prompt) -> Prompt:
    def followed(text: str) -> str:
        return f"{text}\n\n{beside.text}" if beside.text else text

    texts = {"text": followed(answer.text), "recap": answer.recap and followed(answer.recap)}
    return beside.model_copy(update=texts)
