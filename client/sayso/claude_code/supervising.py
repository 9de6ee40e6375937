"""Putting one tool use to a person, for the hook and for the Agent SDK alike."""

import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sayso.claude_code import cards, questions
from sayso.claude_code.tool_use import PLAN_TOOL, QUESTION_TOOL, ToolUse
from sayso.integrations.reviewing import Proposal, Ruling, review
from sayso.plans import Plan
from sayso.results import Decision, Json, Request

LIFE_SECONDS = 30 * 60
REMEMBER_SECONDS = 30 * 60
OPEN_SECONDS = 3
# The gateway expires a card within 2 s. A model's token cannot ask for that, so then we cancel.
EXPIRY_GRACE_SECONDS = 3

OnOpen = Callable[[Request], None] | None


@dataclass(frozen=True)
class Terms:
    supervisor: str
    """Tells apart two hooks that see one call, since only one of them could claim a shared card."""
    life_seconds: float
    remember_seconds: float | None
    chat: str | None = None
    route: str | None = None


@dataclass(frozen=True)
class Permission:
    allowed: bool
    reason: str
    hitl_id: str | None = None
    updated_input: Json | None = None


def supervise(use: ToolUse, terms: Terms, on_open: OnOpen = None) -> Plan[Permission]:
    if use.tool == QUESTION_TOOL:
        return _ask(use, terms, on_open)
    return _approve(use, terms, on_open)


def denial_for(error: BaseException) -> Permission:
    cause = str(error) or type(error).__name__
    return Permission(
        False,
        f"Not run: Sayso could not clear this call. {cause.rstrip('.')}. "
        "Do not work around this check. If you cannot go on without this call, tell the user.",
    )


def _approve(use: ToolUse, terms: Terms, on_open: OnOpen) -> Plan[Permission]:
    card, remember = cards.approval_card(use), None
    is_a_plan = use.tool == PLAN_TOOL
    if terms.remember_seconds and card.get("risk") != "dangerous" and not is_a_plan:
        remember = {"key": cards.PRODUCER, "for_ms": _milliseconds(terms.remember_seconds)}
    ruling = yield from _review(use, terms, on_open, card, remember)
    if ruling.refusal is not None or ruling.request is None:
        return Permission(False, str(ruling.refusal))
    return _allowed_by(ruling.request, use.input if is_a_plan else None)


def _ask(use: ToolUse, terms: Terms, on_open: OnOpen) -> Plan[Permission]:
    card = {
        **cards.question_card(use),
        "kind": "question",
        "questions": questions.questions_in(use.input),
        "operation": questions.previews_in(use.input),
    }
    ruling = yield from _review(use, terms, on_open, card)
    if not isinstance(ruling.request, Decision):
        return Permission(False, _why_unanswered(ruling))
    return _allowed_by(ruling.request, questions.with_answers(use.input, ruling.request))


def _allowed_by(request: Request, updated_input: Json | None) -> Permission:
    return Permission(True, f"Sayso: {request.summary}", request.hitl_id, updated_input)


def _why_unanswered(ruling: Ruling) -> str:
    if ruling.request is None:
        return str(ruling.refusal)
    if ruling.request.status == "cancelled" or ruling.request.verdict == "denied":
        return f"Not answered: the question was {ruling.request.summary}"
    return "Nobody answered in time."


def _review(
    use: ToolUse, terms: Terms, on_open: OnOpen, card: dict[str, Any], remember: Json | None = None
) -> Plan[Ruling]:
    fields = {**card, "chat": terms.chat, "route": terms.route}
    reason = fields.pop("reason", None)
    use_id = use.id or secrets.token_urlsafe(18)
    proposal = Proposal(
        identity=json.dumps([cards.PRODUCER, terms.supervisor, use.session_id, use_id]),
        title=fields.pop("title"),
        call=fields.pop("call", None),
        operation=fields.pop("operation", None),
        fields=fields,
        extras={
            "expires_in_ms": _milliseconds(terms.life_seconds),
            "producer": cards.PRODUCER,
            "reason": reason,
            "remember": remember,
            "session_id": use.session_id,
        },
    )
    timeout = terms.life_seconds + EXPIRY_GRACE_SECONDS
    (ruling,) = yield from review(
        [proposal], timeout=timeout, open_within=OPEN_SECONDS, withdraw=True, on_open=on_open
    )
    return ruling


def _milliseconds(seconds: float) -> int:
    return max(round(seconds * 1000), 1)
