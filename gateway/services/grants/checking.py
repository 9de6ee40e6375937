"""A runtime's question before each use of a capability: may this agent?"""

from gateway.kinds.grant_request import GrantRequest
from gateway.model.actors import Actor, Asker, is_model
from gateway.model.agents import Agent
from gateway.model.asks import Ask
from gateway.model.errors import InvalidInputError
from gateway.model.grants import Check, Checked, Holder
from gateway.model.requests import Request
from gateway.rules.holders import holder_of
from gateway.rules.limits import refuse_fields_outside, role_named
from gateway.rules.whereabouts import check_session
from gateway.services import lifecycle
from gateway.services.asking import Asking, as_asker, open_request
from gateway.services.core import Core
from gateway.services.grants.spending import spend
from gateway.services.ledger import Ledger

_ALLOWED = Checked(allowed=True)
_FIELDS_FOR_MODELS = frozenset({"capability", "agent_id", "ask", "scope", "reason"})


class Checking:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._asking = Asking(core)

    async def check(self, actor: Actor, check: Check) -> Checked:
        asker, capability = as_asker(actor), check.capability
        agent = await self._asking.agent_behind(asker, check.agent_id)
        _check_speaks_for(asker, agent, check)
        brain = self._core.brain()
        role = role_named(brain, agent.role) if agent else asker.role
        if role.holds(capability) and not brain.policy.of(capability).approval:
            return _ALLOWED
        holder = holder_of(asker, agent, check.agent_id, check.session_id, check.run_id)
        if await self._core.transact(lambda ledger: spend(ledger, holder, capability)):
            return _ALLOWED
        if not check.ask:
            return Checked(allowed=False, code="missing_grant")
        request = self._asking.prepare(asker, agent, self._ask_for(asker, check))
        if request.payload.scope not in holder.subjects:
            message = f"scope must be one of the checked subjects: {', '.join(holder.subjects)}."
            raise InvalidInputError(message, param="scope")
        return await self._core.transact(
            lambda ledger: _ask_once(ledger, asker, holder, capability, request)
        )

    def _ask_for(self, asker: Asker, check: Check) -> Ask:
        reason = (check.reason or "").strip()
        fields = {
            "kind": GrantRequest.name,
            "capabilities": [check.capability],
            "reason": reason or self._core.say("grants.missed", capability=check.capability),
            "scope": check.scope,
        }
        place = {"session_id"} if is_model(asker) else {"agent_id", "session_id", "run_id"}
        return Ask.model_validate(fields | check.model_dump(include=place, exclude_none=True))


def _check_speaks_for(asker: Asker, agent: Agent | None, check: Check) -> None:
    if is_model(asker):
        refuse_fields_outside(check, _FIELDS_FOR_MODELS, asker)
        if check.agent_id is not None and f"agent:{check.agent_id}" != asker.name:
            raise InvalidInputError("A model may check only for itself.", param="agentId")
    if agent and agent.ended_at:
        raise InvalidInputError(f"The agent {agent.id} has ended.", param="agentId")
    check_session(asker, check.session_id or (agent.session_id if agent else None))


def _ask_once(
    ledger: Ledger, asker: Asker, holder: Holder, capability: str, request: Request
) -> Checked:
    asks, scope = ledger.tx.capability_asks, request.payload.scope or ""
    asks.lock(scope, capability)
    for request_id in asks.pending_for(holder.key, scope, capability):
        if lifecycle.take(ledger, request_id).pending:
            return Checked(allowed=False, code="missing_grant", hitl_id=request_id)
    # The card that was open when we missed may have been approved since.
    if spend(ledger, holder, capability):
        return _ALLOWED
    opened = open_request(ledger, request, asker, None)
    return Checked(allowed=False, code="missing_grant", hitl_id=opened.request.id)
