"""Keeping a schema's patterns quick to match.

The validator's engine never backtracks, so a match costs at most the pattern's steps for each
character. Counted repeats multiply those steps, which makes `(a{99}){99}` short but slow.

zod and pydantic write patterns with lookaround, which only a backtracking engine can match. Such a
pattern moves to a keyword of our own. There a match may backtrack only so often, and the most that
it could cost is first taken from the answer's budget.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import jsonschema_rs
import re2

from gateway.infra.forms.complaints import NO_MATCH
from gateway.infra.forms.fields import SchemaError
from gateway.infra.forms.keywords import Json

MOST_COMPILED_BYTES = 2 * 1024 * 1024

TOKEN = re2.compile(
    r"(?s)(?P<repeat>(?:[*+?]|\{[\s\d,]+\})\??)"
    r"|(?P<looks>\(\?<?[=!])"
    r"|(?P<open>\((?:\?(?:P?<\w+>|:))?)"
    r"|\[\^?(?:\\.|[^\]\\])*\]|\\[pPux]\{[^}]*\}|\\.|."
)
_LONGEST_PATTERN = 1000
# A class such as \p{L} compiles to a table of many kilobytes each time it is repeated.
_STEPS_OF_A_UNICODE_CLASS = 40

LOOKAROUND_KEYWORD = "x-sayso-lookaround"
_MOST_BACKTRACKS = 100


@dataclass(slots=True)
class _Part:
    steps: int = 1
    endless: bool = False  # it holds a repeat with no upper limit
    fixed: bool = True  # it holds something that must appear exactly once
    looks: bool = False  # it holds lookaround


@dataclass(slots=True)
class _Budget:
    work: int  # steps of a pattern, times characters
    ran_out: bool = False


_budget: ContextVar[_Budget] = ContextVar("budget")


@lru_cache(maxsize=256)
def steps_of(pattern: str) -> int:
    if len(pattern) > _LONGEST_PATTERN:
        raise SchemaError(f"has a pattern of over {_LONGEST_PATTERN:,} characters. Shorten it")
    groups: list[list[_Part]] = [[]]
    for token in TOKEN.finditer(pattern):
        text = token.group(0)
        if text == "(" and pattern.startswith("?", token.end()):
            raise SchemaError("has a pattern with flags, such as (?i). Do without them")
        if token.group("looks"):
            groups.append([_Part(fixed=False, looks=True)])
        elif token.group("open"):
            groups.append([])
        elif text == ")" and len(groups) > 1:
            closed = _joined(groups.pop())
            groups[-1].append(closed)
        elif token.group("repeat") and groups[-1]:
            groups[-1][-1] = _repeated(groups[-1][-1], text)
        else:
            steps = _STEPS_OF_A_UNICODE_CLASS * text.lower().count("\\p")
            groups[-1].append(_Part(max(steps, 1), fixed=text not in "|^$"))
    return sum(part.steps for group in groups for part in group)


def _joined(parts: list[_Part]) -> _Part:
    return _Part(
        steps=max(1, sum(part.steps for part in parts)),
        endless=any(part.endless for part in parts),
        fixed=any(part.fixed for part in parts),
        looks=any(part.looks for part in parts),
    )


def _repeated(part: _Part, repeat: str) -> _Part:
    counts = ["".join(count.split()) for count in repeat.strip("{}?*+").split(",")]
    times = max((int(count) for count in counts if count), default=1)
    endless = repeat[0] in "*+" or (repeat[0] == "{" and not counts[-1])
    # Harmless here, but it would hang whatever reads the schema with a backtracking engine.
    if endless and part.endless and not part.fixed:
        raise SchemaError(
            "has a pattern that repeats a repeat, like (a+)+, which could match slowly. "
            "Repeat it once"
        )
    if endless and part.looks:
        raise SchemaError(
            "has a pattern that repeats a lookaround, like ((?!a).)*, which could match slowly. "
            "Look once, at the start"
        )
    steps = part.steps * max(times, 1)
    return _Part(steps, endless or part.endless, fixed=False, looks=part.looks)


def with_lookaround_moved(schema: Json) -> Json:
    """Move a `pattern` that has lookaround to our keyword, which an asker may not set itself."""
    own = {key: held for key, held in schema.items() if key != LOOKAROUND_KEYWORD}
    by_pattern = own.get("patternProperties")
    if isinstance(by_pattern, dict) and any(map(_looks_around, by_pattern)):
        raise SchemaError("has lookaround in patternProperties. Put it in propertyNames")
    if _looks_around(own.get("pattern")):
        own[LOOKAROUND_KEYWORD] = own.pop("pattern")
        _compiled(own[LOOKAROUND_KEYWORD])  # so that a mistake in it is told in our words
    return own


def _looks_around(pattern: Any) -> bool:
    return isinstance(pattern, str) and _without_lookaround(pattern) != pattern


@lru_cache(maxsize=256)
def _without_lookaround(pattern: str) -> str:
    """With a plain group in place of each. It matches other texts, but has the same mistakes."""
    tokens = TOKEN.finditer(pattern)
    return "".join("(?:" if token.group("looks") else token.group(0) for token in tokens)


@contextmanager
def pattern_budget(work: int) -> Iterator[_Budget]:
    """Check an answer within this. If the budget ran out, what the check found means nothing."""
    budget = _Budget(work)
    token = _budget.set(budget)
    try:
        yield budget
    finally:
        _budget.reset(token)


class Lookaround:
    """`LOOKAROUND_KEYWORD`, in the shape that the validator asks of a custom keyword."""

    def __init__(self, parent_schema: Json, value: str, schema_path: list[str | int]) -> None:
        self._pattern = value
        self._work_for_a_character = steps_of(value) * _MOST_BACKTRACKS
        self._validator = _compiled(value)

    def validate(self, instance: Any) -> None:
        budget = _budget.get()
        if not isinstance(instance, str):
            return
        budget.work -= (len(instance) + 1) * self._work_for_a_character
        budget.ran_out |= budget.work < 0
        if budget.ran_out:
            return
        for error in self._validator.iter_errors(instance):
            budget.ran_out |= not isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Pattern)
            raise ValueError(f"{NO_MATCH} {self._pattern}")


@lru_cache(maxsize=32)
def _compiled(pattern: str) -> jsonschema_rs.Validator:
    linear = jsonschema_rs.RegexOptions(size_limit=MOST_COMPILED_BYTES)
    backtracking = jsonschema_rs.FancyRegexOptions(_MOST_BACKTRACKS, MOST_COMPILED_BYTES)
    try:
        # This refuses all else that only the backtracking engine takes, such as a back-reference.
        jsonschema_rs.validator_for(
            {"pattern": _without_lookaround(pattern)}, pattern_options=linear
        )
        return jsonschema_rs.validator_for({"pattern": pattern}, pattern_options=backtracking)
    except jsonschema_rs.ValidationError:
        raise SchemaError(
            "has a pattern that is malformed, too large, or has a back-reference"
        ) from None
