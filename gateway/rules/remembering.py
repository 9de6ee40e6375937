"""Which approvals may be remembered, and which later ones count as the same."""

import json
from collections.abc import Callable
from dataclasses import replace

from gateway.kinds.approval import without_remember
from gateway.model.asks import Ask
from gateway.model.requests import Request
from gateway.model.risk import Risk
from gateway.rules.stages import most_approvals_needed


def with_likeness(request: Request, sent: Ask, keyed_digest: Callable[[str], str]) -> Request:
    """`sent` is not yet redacted: operations that differ only in a secret are not the same."""
    if sent.remember is None:
        return request
    asker = [request.rules.credential, request.context.agent_id, request.rules.route]
    # A yes to what was called harmless does not cover the same thing called dangerous.
    is_dangerous = request.rules.risk.is_dangerous
    likeness = json.dumps(
        [*asker, sent.remember.key, sent.operation, sent.capability, is_dangerous]
    )
    # No capability's name has a space, so no grant that someone gives can pass for this one.
    rules = request.rules.model_copy(update={"remembers": f"like {keyed_digest(likeness)}"})
    return forgetting_if_barred(replace(request, rules=rules))


def forgetting_if_barred(request: Request) -> Request:
    """What one owner's plain yes might not settle has no such button, and uses no grant."""
    rules = request.rules
    several = most_approvals_needed(request) > 1
    editable = request.payload.response_schema is not None or request.payload.editable is not None
    if several or editable or rules.not_by or rules.risk is Risk.RESTRICTED:
        return replace(request, payload=without_remember(request.payload))
    return request
