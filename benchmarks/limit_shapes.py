"""For each stated limit, a request of any size along it, in the shapes that cost most."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

_APPROVAL = {"kind": "approval", "title": "Deploy v2?"}
_FRESH = itertools.count()  # the gateway remembers recent texts and schemas


@dataclass(frozen=True)
class Shape:
    name: str
    limit: int
    ask: Callable[[int], Json]
    answer: Callable[[int], Json] = lambda size: {"actionId": "approve"}
    revises: Callable[[int], Json] | None = None  # the request that it supersedes


def _text(unit: str, size: int) -> str:
    return f"{next(_FRESH)} {unit * (size // len(unit))}"[:size]


def _filled(field: str, unit: str, **others: Any) -> Callable[[int], Json]:
    return lambda size: {**_APPROVAL, field: _text(unit, size), **others}


def _choices(count: int) -> list[Json]:
    return [{"id": f"c{n}", "label": f"{n} ".ljust(500, "x")} for n in range(count)]


def _question(**fields: Any) -> Json:
    return {"kind": "question", "questions": [{"question": "Which?", **fields}]}


def _form(properties: Json) -> Json:
    schema = {"type": "object", "title": str(next(_FRESH)), "properties": properties}
    return {"kind": "input", "title": "Details?", "responseSchema": schema}


def _nested(depth: int) -> Json:
    return {"in": _nested(depth - 1)} if depth > 1 else {}


def _review(count: int) -> Json:
    widget = {"file": "ui://engine/review", "input": {"items": [_text("item ", 1000)] * count}}
    actions = [{"id": "review", "label": "Review", "style": "success", "widget": widget}]
    return {**_APPROVAL, "actions": actions}


def _verdicts(count: int) -> Json:
    items = [{"id": n + 1, "verdict": "approved"} for n in range(count)]
    return {"actionId": "review", "data": {"items": items}}


def _capabilities(count: int) -> Json:
    names = [f"tool:n{n}" for n in range(count)]
    return {"kind": "grant_request", "capabilities": names, "reason": "To ship."}


def _numbers(count: int) -> list[int]:
    return list(range(10_000, 10_000 + count))


SHAPES = (
    Shape("title", 300, _filled("title", "😀")),
    Shape("message", 100_000, _filled("message", "Some plain words.\n")),
    Shape("message of Markdown", 100_000, _filled("message", "*a* [b](", parseMode="markdown")),
    Shape("message of open brackets", 100_000, _filled("message", "[", parseMode="markdown")),
    Shape("operation of lines", 100_000, _filled("operation", "x\n")),
    Shape("operation of invisible characters", 100_000, _filled("operation", "x\u200b")),
    Shape("operation of secrets", 100_000, _filled("operation", "é token=abcd1 ")),
    Shape("operation of near secrets", 100_000, _filled("operation", "curl a://b:")),
    Shape(
        "operation, revised",
        100_000,
        _filled("operation", "a\nb\nc\n"),
        revises=_filled("operation", "b\na\n"),
    ),
    Shape(
        "question and typed answer",
        100_000,
        lambda size: _question(question=_text("Why <not>? ", size)),
        lambda size: {"answers": [{"text": _text("Because & so. ", size)}]},
    ),
    Shape(
        "note",
        10_000,
        lambda size: _APPROVAL,
        lambda size: {"actionId": "deny", "note": _text("No. ", size)},
    ),
    Shape(
        "actions",
        50,
        lambda size: {**_APPROVAL, "actions": _choices(size)},
        lambda size: {"actionId": "c0"},
    ),
    Shape(
        "options",
        50,
        lambda size: _question(
            options=[it | {"description": "d" * 10_000} for it in _choices(size)]
        ),
        lambda size: {"answers": [{"selected": ["c0"]}]},
    ),
    Shape("links", 50, lambda size: {**_APPROVAL, "links": [{"type": "pr", "id": "1"}] * size}),
    Shape("tags", 32, lambda size: {**_APPROVAL, "tags": [f"{n:0200}" for n in range(size)]}),
    Shape("capabilities", 32, _capabilities),
    Shape(
        "metadata", 65_536, lambda size: {**_APPROVAL, "metadata": {"k": ["a"] * (size // 4 - 2)}}
    ),
    Shape("nesting", 32, lambda size: {**_APPROVAL, "metadata": _nested(size - 1)}),
    Shape("items to review", 200, _review, _verdicts),
    Shape(
        "subschemas",
        1000,
        lambda size: _form({f"p{n}": {"type": "string"} for n in range(size - 1)}),
        lambda size: {"data": {f"p{n}": "x" for n in range(size // 20)}},
    ),
    Shape(
        "a schema's bytes",
        131_072,
        lambda size: _form({"p": {"enum": _numbers(size // 7 - 20)}}),
        lambda size: {"data": {"p": 10_000}},
    ),
    Shape(
        "a pattern's steps",
        2000,
        lambda size: _form({"p": {"type": "string", "pattern": "a{100}" * (size // 100)}}),
        lambda size: {"data": {"p": "a" * size}},
    ),
    Shape(
        "a form's data",
        100_000,
        lambda size: _form({"p": {"type": "array", "uniqueItems": True}}),
        lambda size: {"data": {"p": [f"{n:046}" for n in range(size // 50 - 1)]}},
    ),
)
