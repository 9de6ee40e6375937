"""Putting one tool use to a person, for the hook and for the Agent SDK alike."""

import json
from dataclasses import dataclass
from typing import Any

from sayso.claude_code import cards, questions
from sayso.claude_code.tool_use import ToolUse
from sayso.integrations.reviewing import Proposal, Ruling, review
from sayso.plans import Plan
from sayso.results import Decision, Json

LIFE_SECONDS = 30 * 60
REMEMBER_SECONDS = 30 * 60
OPEN_SECONDS = 3
# The gateway expires a card within 2 s. A model's token cannot ask for that, so then we cancel.
EXPIRY_GRACE_SECONDS = 3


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
    updated_input: Json | None = None


def supervise(use: ToolUse, terms: Terms) -> Plan[Permission]:
    if use.tool == questions.TOOL:
        return _ask(use, terms)
    return _approve(use, terms)


def denial_for(error: BaseException) -> Permission:
    cause = str(error) or type(error).__name__
    return Permission(
        False,
        f"Not run: Sayso could not clear this call. {cause.rstrip('.')}. "
        "Do not work around this check. If you cannot go on without this call, tell the user.",
    )


def _approve(use: ToolUse, terms: Terms) -> Plan[Permission]:
    card, remember = cards.approval_card(use), None
    if terms.remember_seconds and card.get("risk") != "dangerous":
        remember = {"key": cards.PRODUCER, "for_ms": _milliseconds(terms.remember_seconds)}
    ruling = yield from _review(use, terms, card, remember)
    if ruling.refusal is not None or ruling.request is None:
        return Permission(False, str(ruling.refusal))
    return Permission(True, f"Sayso: {ruling.request.summary}")


def _ask(use: ToolUse, terms: Terms) -> Plan[Permission]:
    asked = questions.questions_in(use.input)
    card = {**cards.question_card(use), "kind": "question", "questions": asked}
    ruling = yield from _review(use, terms, card)
    if not isinstance(ruling.request, Decision):
        return Permission(False, _why_unanswered(ruling))
    answered = questions.with_answers(use.input, ruling.request)
    return Permission(True, f"Sayso: {ruling.request.summary}", answered)


def _why_unanswered(ruling: Ruling) -> str:
    if ruling.request is None:
        return str(ruling.refusal)
    if ruling.request.status == "cancelled":
        return f"Not answered: the question was {ruling.request.summary}"
    return "Nobody answered in time."


def _review(
    use: ToolUse, terms: Terms, card: dict[str, Any], remember: Json | None = None
) -> Plan[Ruling]:
    fields = {**card, "chat": terms.chat, "route": terms.route}
    proposal = Proposal(
        identity=json.dumps([cards.PRODUCER, terms.supervisor, use.session_id, use.id]),
        title=fields.pop("title"),
        operation=fields.pop("operation", None),
        fields=fields,
        extras={
            "expires_in_ms": _milliseconds(terms.life_seconds),
            "producer": cards.PRODUCER,
            "remember": remember,
            "session_id": use.session_id,
        },
    )
    timeout = terms.life_seconds + EXPIRY_GRACE_SECONDS
    (ruling,) = yield from review(
        [proposal], timeout=timeout, open_within=OPEN_SECONDS, withdraw=True
    )
    return ruling


def _milliseconds(seconds: float) -> int:
    return max(round(seconds * 1000), 1)
