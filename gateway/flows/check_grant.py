"""A runtime's question before each use of a capability: may this agent?"""

from gateway.core import lifecycle
from gateway.core.context import AppContext
from gateway.core.kinds.grant_request import GrantRequest
from gateway.core.logic.access import as_asker
from gateway.core.logic.ask_context import check_session
from gateway.core.logic.limits import refuse_fields_outside, role_named
from gateway.core.transaction import Transaction
from gateway.features.agents.reading import agent_behind
from gateway.features.grants.logic import holder_of
from gateway.features.grants.spending import spend_grant
from gateway.features.grants.sql import CapabilityRequests
from gateway.flows.open_request import store_request
from gateway.flows.prepare_request import prepare_request
from gateway.model.actors import Actor, Agent, Asker, is_model
from gateway.model.asks import Ask
from gateway.model.errors import InvalidInputError
from gateway.model.grants import Check, Checked, Holder
from gateway.model.requests import Request

_ALLOWED = Checked(allowed=True)
_FIELDS_FOR_MODELS = frozenset({"capability", "agent_id", "ask", "scope", "reason"})


async def check_capability(ctx: AppContext, actor: Actor, check: Check) -> Checked:
    asker, capability = as_asker(actor), check.capability
    agent = await agent_behind(ctx, asker, check.agent_id)
    _check_speaks_for(asker, agent, check)
    brain = ctx.brain()
    role = role_named(brain, agent.role) if agent else asker.role
    if role.holds(capability) and not brain.policy.of(capability).approval:
        return _ALLOWED
    holder = holder_of(asker, agent, check.agent_id, check.session_id, check.run_id)
    if await ctx.write(lambda txn: spend_grant(txn, holder, capability)):
        return _ALLOWED
    if not check.ask:
        return Checked(allowed=False, code="missing_grant")
    request = prepare_request(ctx, asker, agent, _ask_for(ctx, asker, check))
    if request.payload.scope not in holder.subjects:
        message = f"scope must be one of the checked subjects: {', '.join(holder.subjects)}."
        raise InvalidInputError(message, param="scope")
    return await ctx.write(lambda txn: _ask_once(txn, asker, holder, capability, request))


def _ask_for(ctx: AppContext, asker: Asker, check: Check) -> Ask:
    reason = (check.reason or "").strip()
    fields = {
        "kind": GrantRequest.name,
        "capabilities": [check.capability],
        "reason": reason or ctx.say("grants.missed", capability=check.capability),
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
    txn: Transaction, asker: Asker, holder: Holder, capability: str, request: Request
) -> Checked:
    capability_requests, scope = CapabilityRequests(txn.db), request.payload.scope or ""
    capability_requests.lock(scope, capability)
    for request_id in capability_requests.pending_for(holder.key, scope, capability):
        if lifecycle.lock_request(txn, request_id).pending:
            return Checked(allowed=False, code="missing_grant", hitl_id=request_id)
    # The card that was open when we missed may have been approved since.
    if spend_grant(txn, holder, capability):
        return _ALLOWED
    opened = store_request(txn, request, asker, None, None)
    return Checked(allowed=False, code="missing_grant", hitl_id=opened.request.id)
