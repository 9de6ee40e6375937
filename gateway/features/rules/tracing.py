"""Saying of each rule, up to the one that settles a request, why it holds or does not."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from gateway.infra.conditions import EvaluationError, Facts, holds
from gateway.model.routes import OperatorRule

# Enough of CEL's syntax to tell operators and names from what is only quoted.
_TOKEN = re.compile(
    r"""
      (?P<comment> //[^\n]* )
    | (?P<quote> \"{3}|'{3}|["'] ) (?: \\. | [^\\] )*? (?P=quote)
    | (?P<path> [A-Za-z_]\w* (?: \.[A-Za-z_]\w* )* )
    | && | \|\| | .
    """,
    re.VERBOSE | re.DOTALL,
)


class Finding(StrEnum):
    MATCHES = "matches"
    DOES_NOT_MATCH = "does_not_match"
    CANNOT_BE_EVALUATED = "cannot_be_evaluated"


@dataclass(frozen=True, slots=True)
class Trial:
    """One rule, tried against one request."""

    rule: OperatorRule
    finding: Finding
    part: str  # as little of its condition as accounts for the finding
    values: Mapping[str, Any] = field(repr=False)  # of what that part names, not redacted
    cause: str | None = None  # why it cannot be evaluated


def try_rules(rules: Sequence[OperatorRule], facts: Facts) -> Iterator[Trial]:
    for rule in rules:
        trial = try_rule(rule, facts)
        yield trial
        if trial.finding is not Finding.DOES_NOT_MATCH:
            return


def try_rule(rule: OperatorRule, facts: Facts) -> Trial:
    finding, cause = _try_condition(rule.when, facts)
    parts = _parts_that_must_all_hold(rule.when)
    if finding is Finding.MATCHES:
        part = " && ".join(parts)
    else:
        part = next((it for it in parts if _try_condition(it, facts)[0] is finding), rule.when)
    return Trial(rule, finding, part, _values_named_in(part, facts), cause)


def _try_condition(condition: str, facts: Facts) -> tuple[Finding, str | None]:
    try:
        return Finding.MATCHES if holds(condition, facts) else Finding.DOES_NOT_MATCH, None
    except EvaluationError as error:
        return Finding.CANNOT_BE_EVALUATED, str(error)


def _parts_that_must_all_hold(condition: str) -> list[str]:
    """The condition without its comments, cut at each `&&` if that is its outermost operator."""
    parts, depth, can_be_cut = [""], 0, True
    for token in _TOKEN.finditer(condition):
        text = "" if token["comment"] else token[0]
        depth += (text in ("(", "[", "{")) - (text in (")", "]", "}"))
        if depth == 0 and text in ("||", "?"):
            can_be_cut = False
        if depth == 0 and text == "&&":
            parts.append("")
        else:
            parts[-1] += text
    parts = [part.strip() for part in parts]
    return parts if can_be_cut else [" && ".join(parts)]


def _values_named_in(condition: str, facts: Facts) -> dict[str, Any]:
    paths = (token["path"] for token in _TOKEN.finditer(condition) if token["path"])
    values = {}
    for path in paths:
        for name, variable in facts.variables.items():
            if f"{path}.".startswith(f"{name}."):
                reached, value = _follow(name, variable, path)
                values[reached] = value
    return values


def _follow(name: str, value: Any, path: str) -> tuple[str, Any]:
    """Go down the path for as long as there is something there."""
    for step in path.removeprefix(name).split(".")[1:]:
        if not isinstance(value, Mapping) or step not in value:
            break
        name, value = f"{name}.{step}", value[step]
    return name, value
