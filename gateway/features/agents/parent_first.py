"""Holding a sub-agent's question for its parent, and releasing it to people.

Unless only a person may answer it, a sub-agent's request starts with an extra stage whose audience
is `Audience.PARENT`. No card is sent during that stage, and the parent may answer. If the parent
does not, the question is released:

- by `release_when_due`, when the hold runs out;
- by `release_as_parent`, when the parent passes the question on;
- by `release_if_parent_ended`, when the parent ends.

Each of them leads to `lifecycle.advance`, which starts the next stage and queues its cards.
"""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from gateway.core import lifecycle
from gateway.core.context import AppContext, as_stored
from gateway.core.decisions import apply_escalate
from gateway.core.kinds import KINDS
from gateway.core.logic.access import Refusal, reaches_agent
from gateway.core.logic.limits import role_named
from gateway.core.reading import wait_as
from gateway.core.signals import tree_topic
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.agents.reading import find_agent, no_such_agent, pending_requests_of
from gateway.features.agents.sql import Agents
from gateway.model.actors import Actor, Agent
from gateway.model.brain import Brain
from gateway.model.errors import AmbiguousError, ForbiddenError, NotPendingError
from gateway.model.events import StepType
from gateway.model.requests import Request
from gateway.model.responses import Handover
from gateway.model.routes import Audience

# Holding a question


def parent_hold_ms(agent: Agent | None, brain: Brain) -> int:
    """How long this agent's questions wait for its parent. Zero means that they do not."""
    if agent is None or agent.parent_id is None:
        return 0
    of_role = role_named(brain, agent.role).parent_first_ms
    return brain.manifest.parent_first_ms if of_role is None else of_role


def skip_hold_if_parent_ended(txn: Transaction, request: Request) -> Request:
    """A new request is not held for a parent that has already ended."""
    if request.audience is not Audience.PARENT:
        return request
    parent = Agents(txn.db).get(_parent_id(request))
    is_running = parent is not None and parent.ended_at is None
    return request if is_running else replace(request, stage=request.stage + 1)


# Releasing it


def release_when_due(txn: Transaction, request: Request) -> Request:
    """The hold has run out. The sweep of deadlines calls this, and so does locking the request."""
    is_held = request.pending and request.audience is Audience.PARENT
    if is_held and request.stage_ends_at and request.stage_ends_at <= txn.now:
        return _release(txn, request, reason=None)
    return request


async def release_as_parent(
    ctx: AppContext, actor: Actor, asker_id: str, note: str | None, request_id: str | None
) -> Request:
    """The parent passes the question on to people, perhaps with a note for their card."""
    stored = as_stored(ctx, actor, Handover(reason=note))

    def escalate(txn: Transaction) -> Request:
        request = lock_question_of(txn, actor, asker_id, request_id)
        return apply_escalate(txn, request, actor, stored)

    return await ctx.write(escalate)


def release_if_parent_ended(txn: Transaction, request: Request, ended: Collection[str]) -> None:
    """`request` is pending and locked. `ended` has the ids of the agents that are ending."""
    if request.audience is Audience.PARENT and _parent_id(request) in ended:
        _release(txn, request, reason="Its parent ended.")


def _release(txn: Transaction, request: Request, reason: str | None) -> Request:
    txn.note(request, StepType.RELEASED, reason=reason)
    return lifecycle.advance(txn, request)


def _parent_id(request: Request) -> str:
    return request.rules.agent_path[-2]


# Finding the questions that a parent can answer or pass on


async def questions_of_descendants(
    ctx: AppContext, actor: Actor, agent_id: str, after: int, wait: float
) -> list[Request]:
    """Their open questions, once one has a `seq` past `after`, or else after `wait` seconds."""
    agent = await ctx.read(lambda tables: find_agent(tables, actor, agent_id))

    def look(actor: Actor, tables: Tables) -> list[Request]:
        return _open_questions_below(find_agent(tables, actor, agent_id), tables)

    return await wait_as(
        ctx,
        actor,
        tree_topic(agent.tree),
        lambda actor: ctx.read(partial(look, actor)),
        lambda questions: any(question.seq > after for question in questions),
        wait,
    )


def lock_question_of(
    txn: Transaction, actor: Actor, asker_id: str, request_id: str | None
) -> Request:
    """Lock the request that a parent means: the one it names, or the asker's only open one."""
    asker = Agents(txn.db).get(asker_id)
    if asker is None:
        raise no_such_agent(asker_id)
    if not reaches_agent(asker, actor):
        raise ForbiddenError(txn.say("refusals.scope"), Refusal.SCOPE)
    request = lifecycle.lock_request(txn, request_id or _only_open_question(txn, asker))
    if request.rules.agent_path != asker.path:
        raise lifecycle.no_such_request(request.id)
    return request


def _open_questions_below(agent: Agent, tables: Tables) -> list[Request]:
    return [
        request
        for request in tables.requests.pending_in_tree(agent.tree)
        if agent.id in request.rules.agent_path[:-1] and _is_a_question(request)
    ]


def _is_a_question(request: Request) -> bool:
    is_a_form = KINDS[request.kind].is_form and not request.rules.human_only
    return is_a_form or bool(request.payload.questions)


def _only_open_question(tables: Tables, asker: Agent) -> str:
    pending = pending_requests_of(tables, asker)
    questions = [request for request in pending if request.payload.questions]
    ids = [request.id for request in questions or pending]
    if not ids:
        raise NotPendingError(f"The agent {asker.id} has no open question.")
    if len(ids) > 1:
        message = f"The agent {asker.id} has {len(ids)} open questions. Name one with hitlId."
        raise AmbiguousError(message, param="hitlId", detail={"hitlIds": ids})
    return ids[0]
