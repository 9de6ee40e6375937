"""The `rules` section. Reading it runs each rule's examples."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Any

from gateway.infra.conditions import (
    EvaluationError,
    ExpressionError,
    Facts,
    check_condition,
    first_that_holds,
    words_compared_with,
)
from gateway.infra.config.fields import check_name, read_chat, read_duration, read_risk
from gateway.infra.config.problems import suggest
from gateway.infra.config.routes import LARGEST_COUNT, read_targets
from gateway.infra.config.values import Setting, Value
from gateway.infra.config.yaml_tree import as_json
from gateway.infra.text.calls import call_line
from gateway.model.payload import Call
from gateway.model.requests import CLAIMABLE_KIND
from gateway.model.risk import Risk
from gateway.model.routes import OperatorRule, Stage
from gateway.model.settings import Config

RULE_KEYS = {
    "name": Setting("text", "What a request's row and card call the rule.", required=True),
    "when": Setting("text", "A [condition](rules.md#conditions) in CEL.", required=True),
    "to": Setting("list", "Who is asked, written as in a tier. They need not be owners."),
    "chat": Setting("text", "Where the card goes, if the rule has `to`."),
    "route": Setting("text", "One of `routes`, instead of `to`."),
    "approvalsNeeded": Setting("number", "The fewest people who must approve.", default=1),
    "risk": Setting("text", "The lowest risk that the request may have."),
    "deny": Setting("text", "Denies the request at once, with this as the reason."),
    "keep": Setting(
        "duration", "How long its closed requests are kept, if that is longer than `retentionDays`."
    ),
    "examples": Setting(
        "list", "[Requests](rules.md#examples) that the rule must, or must not, govern."
    ),
}
_EFFECTS = ("to", "chat", "route", "approvalsNeeded", "risk", "deny")
_EXAMPLE_KEYS = (
    *("key", "role", "agent", "kind", "title", "operation", "call", "tags", "risk", "metadata"),
    "gate",
    "matches",
)
_NOT_A_REASON = ("true", "false", "yes", "no", "on", "off")
_LONGEST_KEEP = timedelta(days=36_500)


def read_rules(value: Value, config: Config) -> tuple[OperatorRule, ...]:
    sections = [item.section(*RULE_KEYS) for item in value.items()]
    rules: list[OperatorRule] = []
    for fields in sections:
        rule = _read_rule(fields, config)
        _check_against_earlier(rule, fields, rules)
        rules.append(rule)
    if all(rule.when for rule in rules):
        for rule, fields in zip(rules, sections, strict=True):
            for example in fields["examples"].items():
                _run_example(example, rule, rules, config)
    return tuple(rules)


def _read_rule(fields: Mapping[str, Value], config: Config) -> OperatorRule:
    name = fields["name"].required("Give the rule a name.")
    check_name(name, fields["name"])
    rule = OperatorRule(name, _read_condition(fields["when"]), keep_ms=_read_keep(fields["keep"]))
    _warn_of_unknown_words(fields["when"], rule.when, config)
    if fields["deny"].written:
        return replace(rule, deny=_read_denial(fields))
    for key in ("route", "approvalsNeeded", "risk"):
        if fields[key].written and fields[key].empty:  # its default would be laxer than was meant
            fields[key].fail("This is empty. Give it a value, or remove it.")
    if all(fields[key].empty for key in (*_EFFECTS, "keep")):
        fields["name"].warn(
            "This rule only keeps later rules from applying, as no rule approves. "
            "Give it `to`, `route`, `approvalsNeeded`, `risk` or `deny`."
        )
    needed = fields["approvalsNeeded"].integer(1, 1, LARGEST_COUNT)
    route = fields["route"].reference(config.routes, "one of `routes`")
    tiers = _read_own_tier(fields, config) or config.routes.get(route or "", ())
    return replace(
        rule,
        tiers=tuple(tier.needing_at_least(needed) for tier in tiers),
        route=route,
        approvals_needed=needed,
        risk=read_risk(fields["risk"]),
    )


def _read_condition(value: Value) -> str:
    """Empty once a mistake is reported."""
    condition = value.required('Write a condition, such as `key == "billing"`.')
    try:
        check_condition(condition)
    except ExpressionError as error:
        value.fail(f"At line {error.line}, column {error.column} of the condition: {error.message}")
        return ""
    return condition


def _read_keep(value: Value) -> int | None:
    if value.written and value.empty:
        value.fail("This is empty. Give it a duration, such as 400d or 7y, or remove it.")
    keep = read_duration(value, _LONGEST_KEEP)
    if keep and keep < timedelta(days=1):
        value.fail(f"{value.shown} is less than a day: `m` is minutes. Write it as in 180d or 7y.")
    return keep // timedelta(milliseconds=1) if keep else None


def _warn_of_unknown_words(value: Value, condition: str, config: Config) -> None:
    """A misspelt key or risk would quietly let requests fall through to a laxer rule."""
    known = {
        "key": [key.name for key in config.keys],
        "risk": [risk.value for risk in Risk],
        "gate": list(config.gates),
    }
    for variable, words in known.items():
        for word in words_compared_with(variable, condition):
            if words and word not in words and ":" not in word:  # hooks and bots have a prefix
                value.warn(f"`{variable}` is never `{word}`. {suggest(word, words)}")


def _read_denial(fields: Mapping[str, Value]) -> str:
    reason = fields["deny"].text()
    if not reason or reason.lower() in _NOT_A_REASON:
        fields["deny"].fail("This takes the reason that the asker is given. Write a sentence.")
    for key in _EFFECTS:
        if key != "deny" and not fields[key].empty:
            fields[key].fail("A rule that denies asks nobody. Remove this, or `deny`.")
    return reason


def _read_own_tier(fields: Mapping[str, Value], config: Config) -> tuple[Stage, ...]:
    if not fields["to"].written:
        if not fields["chat"].empty:
            fields["chat"].fail("This goes with `to`. For a route, give its tier the `chat`.")
        return ()
    if not fields["route"].empty:
        fields["route"].fail("A rule takes `to` or `route`, not both. Remove one.")
    chat = read_chat(fields["chat"], config)
    return (Stage(to=read_targets(fields["to"], config), chat=str(chat) if chat else None),)


def _check_against_earlier(
    rule: OperatorRule, fields: Mapping[str, Value], earlier: list[OperatorRule]
) -> None:
    if any(other.name == rule.name for other in earlier):
        fields["name"].fail("Another rule has this name. Choose a different one.")
    hiding = next((other for other in earlier if other.when in (rule.when, "true")), None)
    if hiding and rule.when:
        fields["when"].warn(
            f"This rule never applies, as {hiding.name} comes first and holds whenever it does. "
            "Move it up, or remove it."
        )


def _run_example(
    value: Value, rule: OperatorRule, rules: list[OperatorRule], config: Config
) -> None:
    fields = value.section(*_EXAMPLE_KEYS)
    should_match = fields["matches"].flag(True)
    try:
        position = first_that_holds(tuple(it.when for it in rules), _read_facts(fields, config))
    except EvaluationError as error:
        value.fail(f"The rule {rules[error.position].name} cannot judge this example, as {error}.")
        return
    governing = None if position is None else rules[position]
    if governing is rule and not should_match:
        value.fail(f"The rule {rule.name} governs this example, which says `matches: false`.")
    elif governing is not rule and should_match:
        instead = f"the rule {governing.name}" if governing else "no rule"
        value.fail(f"The rule {rule.name} should govern this example, but {instead} does.")


def _read_facts(fields: Mapping[str, Value], config: Config) -> Facts:
    call = fields["call"].section("name", "arguments")
    name, arguments = call["name"].text(), _read_data(call["arguments"])
    called = call_line(Call.model_construct(name=name, arguments=arguments)) if name else ""
    key = config.key(fields["key"].text())
    return Facts(
        key=fields["key"].text(),
        role=fields["role"].text(key.role if key else ""),
        agent=fields["agent"].text(),
        kind=fields["kind"].text(CLAIMABLE_KIND),
        title=fields["title"].text(),
        operation=fields["operation"].text(called),
        call_name=name,
        call_arguments=arguments,
        tags=[tag.text() for tag in fields["tags"].words()],
        risk=(read_risk(fields["risk"]) or Risk.MODERATE).value,
        metadata=_read_data(fields["metadata"]),
        gate=fields["gate"].text(),
    )


def _read_data(value: Value) -> dict[str, Any]:
    return {name: as_json(inner.node) for name, inner in value.entries().items() if inner.node}
