"""The facts of a request, and the first of the operator's rules that holds for them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from gateway.core.kinds import KINDS
from gateway.features.rules.tracing import try_rule
from gateway.infra.conditions import EvaluationError, Facts, first_that_holds
from gateway.infra.text.calls import call_line
from gateway.model.asks import Ask
from gateway.model.errors import RuleError
from gateway.model.payload import Wording
from gateway.model.requests import CLAIMABLE_KIND, Context, Request
from gateway.model.risk import Risk
from gateway.model.routes import OperatorRule
from gateway.model.settings import Config


@dataclass(frozen=True, slots=True)
class Judgment:
    rule: OperatorRule | None
    risk: Risk  # as the conditions saw it, before any rule's floor


def facts_as_sent(sent: Ask, context: Context, owner: str, risk: Risk, config: Config) -> Facts:
    """Taken before redaction, or text in the shape of a secret could hide from a condition."""
    return _facts(sent, sent.kind, context, owner, risk, config)


def facts_of(request: Request, config: Config, arguments: Mapping[str, Any] | None = None) -> Facts:
    """Of a stored request, whose secrets are redacted. `arguments` replace those of its call."""
    rules = request.rules
    risk = rules.risk_before_rule or rules.risk
    wording = request.payload
    if wording.call and arguments is not None:
        call = wording.call.model_copy(update={"arguments": arguments})
        wording = wording.model_copy(update={"call": call})
    facts = _facts(wording, request.kind, request.context, rules.owner, risk, config)
    return facts if arguments is None else replace(facts, call_arguments=arguments)


def governing_rule(facts: Facts, config: Config) -> OperatorRule | None:
    """The first rule that holds. `RuleError` if one before it cannot be evaluated."""
    try:
        position = first_that_holds(tuple(rule.when for rule in config.rules), facts)
    except EvaluationError as error:
        rule = config.rules[error.position]
        # The asker cannot see the condition, so it is told which of its fields to look at.
        fields = ", ".join(try_rule(rule, facts).values)
        cause = f"{error} (it reads {fields})" if fields else str(error)
        raise RuleError(rule.name, cause) from None
    return None if position is None else config.rules[position]


def as_it_applies(rule: OperatorRule, kind: str, config: Config) -> OperatorRule:
    """Grants stay with the owners, so a rule that names no owner only sets their floors."""
    if kind == CLAIMABLE_KIND or not KINDS[kind].for_owners:
        return rule
    named = config.named_by(target for tier in rule.tiers for target in tier.to)
    if any(person.owner for person in named):
        return rule
    return replace(rule, tiers=(), route=None)


def _facts(
    wording: Wording, kind: str, context: Context, owner: str, risk: Risk, config: Config
) -> Facts:
    call, key = wording.call, config.key(owner)
    # With no call, the values that may be edited are what is approved.
    editable_values = wording.editable.values if wording.editable else {}
    first_question = wording.questions[0].question if wording.questions else ""
    return Facts(
        key=owner,
        role=context.role or (key.role if key else ""),
        agent=context.agent_name or context.agent_id or "",
        kind=kind,
        title=wording.title or first_question,
        # Tool calls come with no operation, and a rule on that must not miss them.
        operation=wording.operation or (call_line(call) if call else ""),
        call_name=call.name if call else "",
        call_arguments=call.arguments if call else editable_values,
        tags=wording.tags,
        risk=risk.value,
        metadata=wording.metadata,
        gate=context.gate or "",
    )
