"""What a parent does for its descendants: watch them, answer them, or pass a question on."""

from dataclasses import dataclass
from functools import partial

from gateway.kinds import KINDS
from gateway.kinds.answers import LooseAnswer, from_loose
from gateway.model.actors import Actor
from gateway.model.agents import Agent
from gateway.model.deliberation import Handover
from gateway.model.errors import AmbiguousError, ForbiddenError, NotPendingError
from gateway.model.requests import Request, Verb
from gateway.rules.access import Rule, reaches_agent
from gateway.services import deciding, lifecycle
from gateway.services.agents import no_such_agent, reachable
from gateway.services.core import Core
from gateway.services.ledger import Ledger
from gateway.services.redacting import as_stored
from gateway.services.signals import tree_topic
from gateway.store.tx import Tx


@dataclass(frozen=True, slots=True)
class AgentStanding:
    agent: Agent
    waits_for: Request | None

    @property
    def status(self) -> str:
        if self.agent.ended_at:
            return "ended"
        return "awaiting_input" if self.waits_for else "running"


class Parents:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def standing(self, actor: Actor, agent_id: str, wait: float = 0) -> AgentStanding:
        """Waits while the agent is running."""
        store = self._core.store
        agent = await store.read(lambda tx: reachable(tx, actor, agent_id))
        return await self._core.signals.look_until(
            tree_topic(agent.tree),
            lambda: store.read(partial(_standing, actor, agent_id)),
            lambda standing: standing.status != "running",
            wait,
        )

    async def has_descendants(self, agent: Agent) -> bool:
        tree = await self._core.store.read(lambda tx: tx.agents.in_tree(agent.tree))
        return any(member.parent_id == agent.id for member in tree)

    async def inbox(self, actor: Actor, agent_id: str, after: int, wait: float) -> list[Request]:
        """The open questions of its descendants. Waits for one whose `seq` is past `after`."""
        store = self._core.store
        agent = await store.read(lambda tx: reachable(tx, actor, agent_id))
        return await self._core.signals.look_until(
            tree_topic(agent.tree),
            lambda: store.read(partial(_open_questions_below, agent)),
            lambda questions: any(question.seq > after for question in questions),
            wait,
        )

    async def answer(
        self, actor: Actor, asker_id: str, said: LooseAnswer, request_id: str | None
    ) -> Request:
        def answer(ledger: Ledger) -> Request:
            request = _meant(ledger, actor, asker_id, request_id)
            deciding.admit(ledger, request, actor, Verb.ANSWER)
            response = from_loose(request.payload, said)
            stored = as_stored(self._core, actor, response)
            return deciding.answer(ledger, request, actor, stored)

        return await self._core.transact(answer)

    async def escalate(
        self, actor: Actor, asker_id: str, note: str | None, request_id: str | None
    ) -> Request:
        stored = as_stored(self._core, actor, Handover(reason=note))

        def escalate(ledger: Ledger) -> Request:
            request = _meant(ledger, actor, asker_id, request_id)
            return deciding.escalate(ledger, request, actor, stored)

        return await self._core.transact(escalate)


def _own_pending(tx: Tx, agent: Agent) -> list[Request]:
    pending = tx.requests.pending_in_tree(agent.tree)
    return [request for request in pending if request.rules.agent_path == agent.path]


def _standing(actor: Actor, agent_id: str, tx: Tx) -> AgentStanding:
    agent = reachable(tx, actor, agent_id)
    blocking_first = sorted(_own_pending(tx, agent), key=lambda own: not own.context.blocking)
    return AgentStanding(agent, next(iter(blocking_first), None))


def _open_questions_below(agent: Agent, tx: Tx) -> list[Request]:
    return [
        request
        for request in tx.requests.pending_in_tree(agent.tree)
        if agent.id in request.rules.agent_path[:-1] and _is_a_question(request)
    ]


def _is_a_question(request: Request) -> bool:
    is_a_form = KINDS[request.kind].is_form and not request.rules.human_only
    return is_a_form or bool(request.payload.questions)


def _meant(ledger: Ledger, actor: Actor, asker_id: str, request_id: str | None) -> Request:
    """The asker's request that a parent means, locked."""
    asker = ledger.tx.agents.get(asker_id)
    if asker is None:
        raise no_such_agent(asker_id)
    if not reaches_agent(asker, actor):
        raise ForbiddenError(ledger.say("refusals.scope"), Rule.SCOPE)
    request = lifecycle.take(ledger, request_id or _only_open(ledger.tx, asker))
    if request.rules.agent_path != asker.path:
        raise lifecycle.no_such_request(request.id)
    return request


def _only_open(tx: Tx, asker: Agent) -> str:
    pending = _own_pending(tx, asker)
    questions = [request for request in pending if request.payload.questions]
    ids = [request.id for request in questions or pending]
    if not ids:
        raise NotPendingError(f"The agent {asker.id} has no open question.")
    if len(ids) > 1:
        message = f"The agent {asker.id} has {len(ids)} open questions. Name one with hitlId."
        raise AmbiguousError(message, param="hitlId", detail={"hitlIds": ids})
    return ids[0]
