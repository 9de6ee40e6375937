"""What is stored with a request only so that the queue can find, count and sort it."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from gateway.core.logic.access import routed_to
from gateway.core.logic.ask_fields import search_text
from gateway.core.logic.votes import approvers
from gateway.model.requests import Request, Rules
from gateway.model.responses import APPROVING
from gateway.model.risk import Risk

_AFTER_ANY_TIME = 2**48  # in Unix milliseconds, the year 10889


class Term(StrEnum):
    """Something that a request can have several of."""

    TAG = "tag"
    CAPABILITY = "capability"
    AGENT = "agent"  # the asking agent, and each of its ancestors
    ROUTED_TO = "routed_to"
    # Of an approved request. Its last approver is `decided_by`, so most answers store no term.
    EARLIER_APPROVER = "earlier_approver"


def opening_columns(request: Request) -> dict[str, Any]:
    context = request.context
    return {
        "owner": request.rules.owner,
        "asked_by": context.asked_by,
        "addressee": context.addressee,
        "producer": context.producer,
        "agent_id": context.agent_id,
        "run_id": context.run_id,
        "session_id": context.session_id,
        "feature": context.feature,
        "entity": context.entity,
        **expiry_columns(request),
        **rule_columns(request),
        "search": search_text(request),
    }


def rule_columns(request: Request) -> dict[str, Any]:
    """An edit, or a change to the config, can change these while the request waits."""
    rules = request.rules
    return {
        "risk": rules.risk.value,
        "risk_order": risk_orders(rules.risk).start + milliseconds(request.created_at),
        "rule": rules.rule,
        "route": rules.route,
    }


def risk_orders(risk: Risk) -> range:
    """The time is part of the sort key, because SQLite seeks by an index's key, not its rowid."""
    start = (len(Risk) - risk.rank) * _AFTER_ANY_TIME
    return range(start, start + _AFTER_ANY_TIME)


def expiry_columns(request: Request) -> dict[str, Any]:
    if request.expires_at:
        return {"expiry_order": milliseconds(request.expires_at)}
    return {"expiry_order": _AFTER_ANY_TIME + milliseconds(request.created_at)}


def closing_columns(request: Request) -> dict[str, Any]:
    resolution = request.resolution
    responder = resolution.outcome.responder if resolution else None
    return {
        "pending": request.pending,
        "follows_config": request.pending and follows_config(request.rules),
        "open_scope": request.payload.scope if request.pending else None,
        "decided_at": resolution.at if resolution else None,
        "responder": responder.value if responder else None,
        "verdict": resolution.outcome.verdict.value if resolution else None,
        "decided_by": resolution.by if resolution else None,
    }


def follows_config(rules: Rules) -> bool:
    """False if any one owner can settle it, whatever the config comes to say."""
    return rules.is_routed or rules.approvals_needed > 1 or bool(rules.not_by)


def terms_of(request: Request) -> list[tuple[str, str]]:
    values_by_term = {
        Term.TAG: request.payload.tags,
        Term.CAPABILITY: request.payload.named_capabilities,
        Term.AGENT: request.rules.agent_path,
        Term.ROUTED_TO: routed_to(request),
    }
    return [(term.value, value) for term, values in values_by_term.items() for value in set(values)]


def closing_terms_of(request: Request) -> list[tuple[str, str]]:
    resolution = request.resolution
    if resolution is None or resolution.outcome.verdict not in APPROVING:
        return []
    earlier = set(approvers(request)) - {resolution.by}
    return [(Term.EARLIER_APPROVER.value, name) for name in earlier]


def term_rows(request: Request, seq: int) -> list[dict[str, Any]]:
    return [{"request_seq": seq, "term": term, "value": value} for term, value in terms_of(request)]


def milliseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)
