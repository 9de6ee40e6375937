"""Requests that name capabilities: their terms, and their risk under today's policy."""

from dataclasses import replace

from gateway.model.actors import Asker, is_model, reaches_session
from gateway.model.brain import Brain
from gateway.model.capabilities import Policy
from gateway.model.errors import ForbiddenError, InvalidInputError
from gateway.model.grants import Holder
from gateway.model.payload import Payload
from gateway.model.requests import Request
from gateway.model.risk import strictest
from gateway.model.subjects import KEY, ROLE, SESSION, split
from gateway.rules.access import Rule
from gateway.rules.remembering import forgetting_if_barred


def with_terms(payload: Payload, asker: Asker, holder: Holder, brain: Brain) -> Payload:
    """Fill in the scope and life that a grant request left out."""
    scope = payload.scope or holder.subjects[0]
    if scope not in holder.subjects:
        _check_other_scope(scope, asker, holder, brain)
    life_hours = payload.life_hours or brain.policy.life_of(payload.named_capabilities)
    return payload.model_copy(update={"scope": scope, "life_hours": life_hours})


def rated(request: Request, policy: Policy) -> Request:
    """The policy can raise the risk above what the asker and its role set, never lower it."""
    names = request.payload.named_capabilities
    if not names:
        return request
    least = request.rules.least_risk or request.rules.risk
    risk = strictest(least, policy.risk_of(names))
    declared = {name: policy.of(name) for name in names}
    payload = request.payload.model_copy(update={"declared": declared})
    request = replace(
        request,
        payload=payload,
        rules=request.rules.model_copy(update={"risk": risk, "least_risk": least}),
    )
    return forgetting_if_barred(request)


def _check_other_scope(scope: str, asker: Asker, holder: Holder, brain: Brain) -> None:
    if is_model(asker):
        message = f"An agent may name only a subject it belongs to: {', '.join(holder.subjects)}."
        raise InvalidInputError(message, param="scope")
    subject_type, name = split(scope)
    if subject_type == KEY and name != holder.key:
        raise InvalidInputError("A key cannot ask for another key.", param="scope")
    if subject_type == ROLE and name not in brain.roles:
        message = f"There is no role {name!r}. The roles are: {', '.join(sorted(brain.roles))}."
        raise InvalidInputError(message, param="scope")
    if subject_type == SESSION and not reaches_session(asker, name):
        raise ForbiddenError(f"This key may not use the session {name!r}.", Rule.SCOPE)
