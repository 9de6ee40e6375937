"""Expressions in CEL over the facts of a request: the conditions of rules, and amounts.

An expression is known by its text, and compiled once. The library is imported when it is first
needed, so a gateway with no expressions never loads it.
"""

import math
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cel_expr_python import cel

# `call` is declared as its two fields, so that a misspelt one is found when it is compiled.
_TYPES = {
    "key": "string",
    "role": "string",
    "agent": "string",
    "kind": "string",
    "title": "string",
    "operation": "string",
    "call.name": "string",
    "call.arguments": "map<string,dyn>",
    "tags": "list<string>",
    "risk": "string",
    "metadata": "map<string,dyn>",
    "gate": "string",
}

LONGEST_EXPRESSION = 4000
# Starting an evaluation costs more than a simple condition does, so they are tried in batches.
_BATCH = 20
_LARGEST_INT = 2**63 - 1

_CURLY_QUOTES = frozenset("\u2018\u2019\u201c\u201d\u201e")  # as phones and word processors type
_MISTAKE = re.compile(r"<input>:(\d+):(\d+): (.*?)(?: \[\w+\])?$", re.MULTILINE)
_UNDECLARED = re.compile(r"undeclared reference to '(.*?)'")
_QUOTED = r"[rR]?Q{3}[\s\S]*?Q{3}|[rR]Q[^Q]*Q|Q(?:\\.|[^Q\\])*Q"
_TEXT = "|".join(_QUOTED.replace("Q", quote) for quote in "\"'")
# Each of these also matches texts and comments, so as to pass over what is inside them.
_PATTERN = re.compile(rf"{_TEXT}|//.*|\bmatches\(\s*({_TEXT})\s*\)")
_DOUBLE = re.compile(rf"({_TEXT}|//.*)|\bdouble(?=\s*\()")
_COMPARISON = re.compile(rf"""{_TEXT}|//.*|([\w.]+)\s*[=!]=\s*["']([\w:-]+)["'](?!\s*[+.])""")
_MISSING = re.compile(r'Key not found in map : "(\w+)"')
_WRONG_TYPES = re.compile(r"^UNKNOWN: No matching overloads found : _(\W+)_\(([\w, ]+)\)")
# The library ends a text at its first NUL, which would hide the rest, and fails on a surrogate.
_UNREADABLE = re.compile(r"[\0\ud800-\udfff]")


class ExpressionError(ValueError):
    """A mistake in an expression. Its line and column count from 1, within the expression."""

    def __init__(self, message: str, line: int = 1, column: int = 1) -> None:
        super().__init__(f"Line {line}, column {column}: {message}")
        self.message = message
        self.line = line
        self.column = column


class EvaluationError(Exception):
    """An expression has no value for these facts. The message repeats none of their values."""

    position = 0  # of the condition, if several were tried


@dataclass(frozen=True)
class Facts:
    """What an expression can see. It may hold secrets, as it is taken before redaction."""

    key: str
    role: str
    agent: str
    kind: str
    title: str = field(repr=False)
    operation: str = field(repr=False)
    call_name: str = field(repr=False)
    call_arguments: Mapping[str, Any] = field(repr=False)
    tags: Sequence[str] = field(repr=False)
    risk: str
    metadata: Mapping[str, Any] = field(repr=False)
    gate: str = ""

    @cached_property
    def variables(self) -> dict[str, Any]:
        return {name: _for_cel(getattr(self, name.replace(".", "_"))) for name in _TYPES}

    @cached_property
    def activation(self) -> "cel.Activation":
        """The facts in the library's own form, which all expressions then share."""
        return _environment().Activation(self.variables)


def check_condition(source: str) -> None:
    """Raise `ExpressionError` unless this is an expression that gives true or false."""
    _check(source, ("BOOL", "DYN"), 'true or false. Compare it, as in `key == "ci"`')


def check_amount(source: str) -> None:
    """Raise `ExpressionError` unless this is an expression that gives a number."""
    _check(source, ("INT", "UINT", "DOUBLE", "DYN"), "a number, as `call.arguments.eur` may")


def words_compared_with(variable: str, source: str) -> list[str]:
    """For `key`, the `ci` of `key == "ci"` or `key != "ci"`."""
    return [word for name, word in _COMPARISON.findall(source) if name == variable]


def holds(condition: str, facts: Facts) -> bool:
    value = _evaluate(condition, facts)
    if not isinstance(value, bool):
        raise EvaluationError("it gives neither true nor false")
    return value


def amount(expression: str, facts: Facts) -> int | float:
    """A finite number, which may be negative."""
    value = _evaluate(expression, facts)
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise EvaluationError("it does not give a number")
    return value


def first_that_holds(conditions: tuple[str, ...], facts: Facts) -> int | None:
    """Its position. One that cannot be evaluated is never passed over: it raises."""
    for positions, any_of_them in _batches(conditions):
        if any_of_them and _is_false(any_of_them, facts):
            continue
        for position in positions:
            try:
                if holds(conditions[position], facts):
                    return position
            except EvaluationError as error:
                error.position = position
                raise
    return None


@lru_cache(maxsize=8)
def _batches(conditions: tuple[str, ...]) -> list[tuple[range, str | None]]:
    """Each batch, with one condition that is false only if all of its own are."""
    batches: list[tuple[range, str | None]] = []
    for start in range(0, len(conditions), _BATCH):
        positions = range(len(conditions))[start : start + _BATCH]
        # The line break ends any comment.
        joined = " || ".join(f"({conditions[position]}\n)" for position in positions)
        try:
            _compile(joined)
            batches.append((positions, joined))
        except ExpressionError:  # together they are nested too deeply
            batches.append((positions, None))
    return batches


def _is_false(condition: str, facts: Facts) -> bool:
    try:
        return not holds(condition, facts)
    except EvaluationError:
        return False


@cache
def _environment() -> "cel.Env":
    try:
        from cel_expr_python import cel
        from cel_expr_python.ext import ext_strings
    except ImportError:
        message = "Conditions need cel-expr-python, which has wheels for Python 3.11 to 3.14."
        raise ExpressionError(f"{message} Install Sayso on one of those.") from None

    variables = {name: cel.Type(signature) for name, signature in _TYPES.items()}
    overloads = [
        cel.Overload(f"finite_{it}", cel.Type.DOUBLE, [cel.Type(it)], impl=_finite)
        for it in ("int", "uint", "double", "string")
    ]
    return cel.NewEnv(
        variables=variables,
        extensions=[ext_strings.ExtStrings()],
        functions=[cel.FunctionDecl("finite", overloads)],
    )


def _finite(value: str | float) -> float:
    """Takes the place of `double`, which reads "NaN" as a number that is above no limit."""
    if not math.isfinite(number := float(value)):
        raise ValueError
    return number


@lru_cache(maxsize=4096)
def _compile(source: str) -> "cel.Expression":
    guarded = _DOUBLE.sub(lambda found: found[1] or "finite", source)
    try:
        return _environment().compile(guarded)
    except RuntimeError as error:
        raise _mistake(str(error), source) from None


def _check(source: str, types: tuple[str, ...], wanted: str) -> None:
    if len(source) > LONGEST_EXPRESSION:
        size = f"This has {len(source):,} characters, and the limit is {LONGEST_EXPRESSION:,}."
        raise ExpressionError(size)
    if unreadable := _UNREADABLE.search(source):
        raise _mistake_at(unreadable.start(), source, "This is not a character. Delete it.")
    if _compile(source).return_type().name() not in types:
        raise ExpressionError(f"This must give {wanted}.")
    # The library reads a regular expression only when it comes to use it.
    for found in (it for it in _PATTERN.finditer(source) if it[1]):
        tried = _compile(f'"".matches({found[1]})').eval().value()
        if not isinstance(tried, bool):
            cause = str(tried).partition(": ")[2]
            raise _mistake_at(found.start(1), source, f"This is an {cause}.")


def _mistake_at(offset: int, source: str, message: str) -> ExpressionError:
    lines = source[:offset].split("\n")
    return ExpressionError(message, len(lines), len(lines[-1]) + 1)


def _mistake(report: str, source: str) -> ExpressionError:
    found = _MISTAKE.search(report)
    if found is None:
        return ExpressionError("This is nested too deeply. Make it simpler.")
    line, column, message = int(found[1]), int(found[2]), found[3]
    at_the_mistake = source.split("\n")[line - 1][column - 1 : column]
    if at_the_mistake in _CURLY_QUOTES:
        return ExpressionError(
            'This is a curly quote. Use a straight one, as in "a".', line, column
        )
    if undeclared := _UNDECLARED.match(message):
        return ExpressionError(_unknown_name(undeclared[1], source), line, column)
    if "(double, int)" in message or "(int, double)" in message:
        message += ". Write both numbers alike, as in `500.0`"
    return ExpressionError(f"{message[0].upper()}{message[1:].rstrip('.')}.", line, column)


def _unknown_name(name: str, source: str) -> str:
    if re.search(rf"\b{re.escape(name)}\s*\(", source):
        return f"There is no function `{name}`."
    if close := get_close_matches(name, _TYPES, n=1):
        return f"There is no variable `{name}`. Did you mean `{close[0]}`?"
    return f"There is no variable `{name}`. Quote it if it is text, or use {', '.join(_TYPES)}."


def _evaluate(source: str, facts: Facts) -> Any:
    program = _compile(source)
    try:
        result = program.eval(facts.activation)
    except RuntimeError as error:
        raise EvaluationError(_cause(str(error), source)) from None
    value = result.value()
    if isinstance(value, str) and result.type().name() == "ERROR":
        raise EvaluationError(_cause(value, source))
    return value


def _cause(report: str, source: str) -> str:
    """In our own words, as the library's may quote a value."""
    if missing := _MISSING.search(report):
        is_written = missing[1] in re.findall(r"\w+", source)
        return f"`{missing[1]}` is missing" if is_written else "a value is missing"
    if wrong := _WRONG_TYPES.search(report):
        types = wrong[2].replace("64", "").replace("_type", "").replace(", ", " and ")
        return f"`{wrong[1]}` cannot take {types}"
    if "Iteration budget exceeded" in report:
        return "it would go through more than 10,000 items"
    return "a value is missing, or is not of the type or in the range that it needs"


def _for_cel(value: Any) -> Any:
    if isinstance(value, str):
        return _UNREADABLE.sub("\ufffd", value)
    if isinstance(value, Mapping):
        return {_for_cel(name): _for_cel(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_for_cel(inner) for inner in value]
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _number_for_cel(value)
    return value


def _number_for_cel(number: int | float) -> int | float | None:
    """JSON has one type of number, so how it was spelt must not matter."""
    if abs(number) <= _LARGEST_INT:
        return int(number) if number == int(number) else number
    if abs(number) <= sys.float_info.max:
        return float(number)
    return None  # NaN is neither above nor below a limit, but null cannot be compared at all
