"""Putting approvals and questions to a person."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from sayso.calls.opening import Opening
from sayso.errors import UsageError
from sayso.fields import (
    Answerer,
    ApprovalFields,
    Option,
    Question,
    QuestionFields,
    Watcher,
    to_wire,
)
from sayso.plans import Plan
from sayso.results import Decision, Request
from sayso.schemas import editable_on_the_wire


def request_approval(title: str, **fields: Unpack[ApprovalFields]) -> Plan[Request]:
    """Ask for an approval and return at once. Follow it with `wait`, a hook or a `callback`."""
    return approval(title, fields).send(blocking=False)


def await_approval(
    title: str,
    *,
    on_update: Watcher | None = None,
    on_question: Answerer | None = None,
    **fields: Unpack[ApprovalFields],
) -> Plan[Decision]:
    """Ask for an approval and wait. The decision is true only if it was approved.

    Raises `ApprovalCancelledError` on cancel or expiry.
    """
    return approval(title, fields).send_and_wait(on_update, on_question)


def request_question(
    question: str | Sequence[Question],
    options: Sequence[str | Option] | None = None,
    **fields: Unpack[QuestionFields],
) -> Plan[Request]:
    """Ask as `ask_question` does, but return at once."""
    return questions(question, options, fields).send(blocking=False)


def ask_question(
    question: str | Sequence[Question],
    options: Sequence[str | Option] | None = None,
    *,
    on_update: Watcher | None = None,
    on_question: Answerer | None = None,
    **fields: Unpack[QuestionFields],
) -> Plan[Decision]:
    """Ask one question, or a list of up to four, and wait. Read `.text` or `.answers`.

    Raises `ApprovalCancelledError` on cancel or expiry.
    """
    return questions(question, options, fields).send_and_wait(on_update, on_question)


def approval(title: str, fields: Mapping[str, Any]) -> Opening:
    if (editable := fields.get("editable")) is not None:
        fields = {**fields, "editable": editable_on_the_wire(editable)}
    return Opening({"kind": "approval", "title": title, **fields})


def questions(
    asked: str | Sequence[Question],
    options: Sequence[str | Option] | None,
    fields: Mapping[str, Any],
) -> Opening:
    others = dict(fields)
    details = {
        "options": options,
        "header": others.pop("header", None),
        "multi_select": others.pop("multi_select", None),
    }
    if isinstance(asked, str):
        listed = [_question({"question": asked, **details})]
    elif to_wire(details):
        raise UsageError("With a list of questions, put options, header and multi_select in each.")
    else:
        listed = [_question(question) for question in asked]
    return Opening({"kind": "question", "questions": listed, **others})


def _question(question: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(question, Mapping):
        raise UsageError('Each question in a list must be a dict, like {"question": "Where?"}.')
    body = to_wire(question)
    options = body.pop("options", ())
    if isinstance(options, str):
        raise UsageError("`options` must be a list of labels, not one string.")
    if options:
        body["options"] = [{"label": item} if isinstance(item, str) else item for item in options]
    return body
