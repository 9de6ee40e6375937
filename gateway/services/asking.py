"""Opening a request."""

import json
from dataclasses import dataclass, replace
from functools import partial

from gateway.kinds import KINDS
from gateway.model import clock
from gateway.model.actors import Actor, AgentActor, Asker, KeyActor, is_model
from gateway.model.agents import Agent
from gateway.model.asks import Ask
from gateway.model.errors import (
    ForbiddenError,
    IdempotencyConflictError,
    InvalidInputError,
    RateLimitedError,
    UnauthorizedError,
)
from gateway.model.requests import Request, Status
from gateway.model.routes import Audience
from gateway.model.settings import Key
from gateway.model.tokens import AGENT_ID_PREFIX, REQUEST_ID_PREFIX, new_id
from gateway.rules.access import Rule, reaches_agent
from gateway.rules.capability_asks import rated
from gateway.rules.limits import TreeUsage, check_tree_usage, role_chain
from gateway.rules.opening import Opener
from gateway.rules.remembering import with_likeness
from gateway.services import deciding, lifecycle, revising
from gateway.services.clarifying import reason_to_waive
from gateway.services.core import Core
from gateway.services.grants.minting import refuse_ended_run
from gateway.services.grants.remembering import recall
from gateway.services.grants.spending import exercise
from gateway.services.ledger import Ledger
from gateway.store.requests import Idempotency


@dataclass(frozen=True, slots=True)
class Opened:
    request: Request
    created: bool  # False for a repeat under one idempotency key


def as_asker(actor: Actor) -> Asker:
    if not isinstance(actor, KeyActor | AgentActor):
        message = "This key decides, so it cannot also ask. Use an asking key."
        raise ForbiddenError(message, Rule.SEPARATION)
    return actor


def check_still_running(ledger: Ledger, agent: Agent) -> None:
    """Call it under the tree's lock: the agent may have ended since its token was checked."""
    current = ledger.tx.agents.get(agent.id)
    if current is None or current.ended_at:
        raise UnauthorizedError(f"The agent {agent.id} has ended.")


class Asking:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def open(self, actor: Actor, ask: Ask, idempotency_key: str | None = None) -> Opened:
        core, asker = self._core, as_asker(actor)
        request = self.prepare(asker, await self.agent_behind(asker, ask.agent_id), ask)
        if ask.supersedes is not None:
            request = await revising.as_revision(core, asker, request, ask.supersedes)
        idempotency = None
        if idempotency_key is not None:
            idempotency = Idempotency(idempotency_key, self.fingerprint(ask))
        return await core.transact(lambda ledger: open_request(ledger, request, asker, idempotency))

    def prepare(self, asker: Asker, agent: Agent | None, ask: Ask) -> Request:
        """The request, checked and with its rules resolved, for `open_request` to store."""
        core = self._core
        opener = Opener(asker, agent, core.config, core.brain(), core.redactor_for(asker))
        request = opener.open(new_id(REQUEST_ID_PREFIX), ask, clock.now())
        request = _bound_to(request, core.operation_digest(ask.operation))
        request = with_likeness(request, ask, partial(core.digest, "remember"))
        return rated(request, opener.brain.policy)

    async def agent_behind(self, asker: Asker, agent_id: str | None) -> Agent | None:
        """A key may ask for one of its agents. Any other `agentId` is only a label."""
        if isinstance(asker, AgentActor):
            return asker.agent
        if agent_id is None or not agent_id.startswith(AGENT_ID_PREFIX):
            return None
        agent = await self._core.store.glance(lambda tx: tx.agents.get(agent_id))
        if agent is None or not reaches_agent(agent, asker):
            raise InvalidInputError(f"This key has no agent {agent_id}.", param="agentId")
        return agent

    def fingerprint(self, ask: Ask) -> str:
        body = json.dumps(ask.model_dump(mode="json", exclude_unset=True), sort_keys=True)
        return self._core.digest("idempotency", body)


def _bound_to(request: Request, operation_digest: str) -> Request:
    rules = request.rules.model_copy(update={"operation_digest": operation_digest})
    return replace(request, rules=rules)


def open_request(
    ledger: Ledger, request: Request, asker: Asker, idempotency: Idempotency | None
) -> Opened:
    tree = request.rules.tree
    if tree:
        ledger.tx.agents.lock_tree(tree)
    if idempotency and (earlier := _repeated(ledger, asker, idempotency)):
        return Opened(earlier, created=False)
    if isinstance(asker, AgentActor):
        check_still_running(ledger, asker.agent)
    # Before the limits, so that a revision can take the place of what it closes.
    request = revising.retire_older(ledger, request, asker)
    if tree and is_model(asker):
        check_tree_usage(request.kind, role_chain(asker, ledger.brain), _usage(ledger, tree))
    exercise(ledger, asker, KINDS[request.kind].needs)
    refuse_ended_run(ledger, request.payload.scope, request.rules.owner)
    _count_one_more(ledger, request.rules.owner, asker.key)
    request = _with_starters_of_its_run(ledger, request)
    if request.audience is Audience.PARENT and _parent_has_ended(ledger, request):
        request = replace(request, stage=request.stage + 1)
    request = rated(request, ledger.brain.policy)  # it may have been reloaded on the way here
    return Opened(_begin(ledger, request, asker, idempotency), created=True)


def _begin(
    ledger: Ledger, request: Request, asker: Asker, idempotency: Idempotency | None
) -> Request:
    if reason := reason_to_waive(ledger, request):
        return lifecycle.waive(ledger, request, asker, idempotency, reason)
    remembered = recall(ledger, request)
    if remembered is None:
        return lifecycle.begin(ledger, request, asker, idempotency)
    # It closes in this transaction, so its card is never sent.
    request = lifecycle.begin(ledger, replace(request, stage=remembered.stage), asker, idempotency)
    return deciding.answer(ledger, request, remembered.actor, remembered.response)


def _repeated(ledger: Ledger, asker: Asker, idempotency: Idempotency) -> Request | None:
    found = ledger.tx.requests.repeated(asker.name, idempotency.key)
    if found is None:
        return None
    earlier, fingerprint = found
    if fingerprint != idempotency.fingerprint:
        raise IdempotencyConflictError(
            "This Idempotency-Key was used with another body. Use a new key for a new request.",
            param="Idempotency-Key",
            detail={"hitlId": earlier.id},
        )
    return earlier


def _usage(ledger: Ledger, tree: str) -> TreeUsage:
    tally = ledger.tx.requests.tally_tree(tree)
    return TreeUsage(
        pending=sum(count for _, status, count in tally if status is Status.PENDING),
        questions=sum(count for kind, _, count in tally if not KINDS[kind].for_owners),
    )


def _count_one_more(ledger: Ledger, owner: str, key: Key | None) -> None:
    most = key.max_pending if key else Key.max_pending
    if ledger.tx.requests.count_pending(owner, +1) > most:
        raise RateLimitedError(
            f"This key has {most:,} pending requests, which is its maxPending. "
            "Wait for some to close, or withdraw them.",
            detail={"limit": "maxPending"},
        )


def _with_starters_of_its_run(ledger: Ledger, request: Request) -> Request:
    """A supervisor that started a run never answers it, whichever request said so."""
    rules, run_id = request.rules, request.context.run_id
    if run_id is None or not (rules.supervisors or rules.started_by):
        return request
    ledger.tx.runs.add_starters(rules.owner, run_id, rules.started_by)
    started_by = ledger.tx.runs.starters(rules.owner, run_id)
    return replace(request, rules=rules.model_copy(update={"started_by": started_by}))


def _parent_has_ended(ledger: Ledger, request: Request) -> bool:
    parent = ledger.tx.agents.get(request.rules.agent_path[-2])
    return parent is None or parent.ended_at is not None
