"""Comparing a request with the one that it supersedes."""

import re
from collections.abc import Iterator

from gateway.forms.values import as_json
from gateway.model.payload import Action, Payload, Question
from gateway.model.requests import Request
from gateway.model.revisions import Change, Revision
from gateway.rules.stages import most_approvals_needed
from gateway.text.diffs import diff

# A paragraph is one line, and showing it twice over would bury the sentence that changed.
_LINE_OR_SENTENCE_END = re.compile(r"\r?\n|(?<=[^\d\s][.!?]) (?=\S)")


def revision_of(older: Request, newer: Request) -> Revision:
    before, after = _lines_by_field(older), _lines_by_field(newer)
    changes = []
    for field, old in before.items():
        if old != after[field]:
            changes.append(Change.from_stored({"field": field, "diff": diff(old, after[field])}))
        elif field == "operation" and older.rules.operation_digest != newer.rules.operation_digest:
            changes.append(Change(field="operation", diff=""))
    return Revision(supersedes=older.id, changes=tuple(changes))


def _lines_by_field(request: Request) -> dict[str, list[str]]:
    payload, editable = request.payload, request.payload.editable
    questions = (line for question in payload.questions or () for line in _question(question))
    return {
        "title": _sentences(payload.title),
        "message": _sentences(payload.message),
        "operation": _lines(payload.operation),
        "questions": _lines("\n".join(questions)),
        "actions": _lines("\n".join(map(_action, payload.actions or ()))),
        "widgets": list(_widgets(payload)),
        "link": _lines(payload.url),
        "reason": _sentences(payload.reason),
        "terms": list(_terms(payload)),
        "form": _json_lines(editable.values_schema if editable else payload.response_schema),
        "values": _json_lines(editable.values if editable else None),
        "risk": [request.rules.risk.value],
        "deciders": list(_deciders(request)),
    }


def _lines(text: str | None) -> list[str]:
    return text.split("\n") if text else []


def _json_lines(value: object) -> list[str]:
    return _lines(as_json(value, indent=1) if value else None)


def _sentences(text: str | None) -> list[str]:
    return _LINE_OR_SENTENCE_END.split(text) if text else []


def _question(question: Question) -> Iterator[str]:
    if question.header:
        yield question.header
    yield question.question
    bullet = "☐" if question.multi_select else "•"
    for option in question.options or ():
        yield " ".join(filter(None, (bullet, option.label, option.description)))


def _terms(payload: Payload) -> Iterator[str]:
    yield from payload.named_capabilities
    if terms := payload.grant_terms:
        yield from (f"{name}: {value}" for name, value in terms.to_json().items())


def _widgets(payload: Payload) -> Iterator[str]:
    for action in payload.actions or ():
        if action.widget:
            yield from _json_lines(action.widget.to_json())


def _deciders(request: Request) -> Iterator[str]:
    rules = request.rules
    if rules.route:
        yield f"route: {rules.route}"
    if (needed := most_approvals_needed(request)) > 1:
        yield f"approvalsNeeded: {needed}"
    yield from (f"notBy: {person}" for person in sorted(rules.not_by))


def _action(action: Action) -> str:
    return f"{action.label} ({action.style})" if action.style else action.label
