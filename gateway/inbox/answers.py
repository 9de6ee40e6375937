"""A request's form, read as a response. Each kind has a reader here, and a partial that draws it.

Choices are posted by position, since a browser would alter the line breaks in an id.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from gateway.api.requests import Cancellation
from gateway.api.validation import Shape, validated
from gateway.inbox.edits import approved_data
from gateway.inbox.form_fields import data_from
from gateway.inbox.forms import Form
from gateway.kinds.grant_choices import lives_on_offer
from gateway.kinds.input import schema_of
from gateway.model.bulk import BulkOrder
from gateway.model.errors import InvalidResponseError
from gateway.model.payload import Payload, Question
from gateway.model.requests import Request
from gateway.model.responses import Response
from gateway.rules.sheets import sheet_of

T = TypeVar("T")

_OWN_WORDS = "text"  # the radio button beside a question's text box


def answer_from(request: Request, form: Form) -> Response:
    if request.kind not in _READERS:
        raise InvalidResponseError("This request takes no answer.")
    fields = _READERS[request.kind](request.payload, form)
    sheet = sheet_of(request)
    if request.pending and sheet and sheet.is_edit and fields["actionId"] == sheet.approves_with:
        fields["data"] = approved_data(sheet, form)
    return noted_response(fields, form)


def noted_response(fields: Mapping[str, Any], form: Form) -> Response:
    return _checked(Response, {**fields, "note": form.filled("note")})


def reply_from(form: Form) -> Response:
    if form.filled("note") is None:
        raise InvalidResponseError("Type your reply first.", param="note")
    return _checked(Response, {"customReply": form.text("note")})


def reason_from(form: Form) -> str | None:
    return _checked(Cancellation, {"reason": form.filled("note")}).reason


def bulk_order_from(form: Form) -> BulkOrder:
    if not form.all("ids"):
        raise InvalidResponseError("Select at least one request.", param="ids")
    order = {"ids": form.all("ids"), "verdict": form.text("verdict"), "note": form.filled("note")}
    return _checked(BulkOrder, order)


def _read_approval(payload: Payload, form: Form) -> dict[str, Any]:
    return {"actionId": _at(payload.actions or (), form.text("action")).id}


def _read_grant_request(payload: Payload, form: Form) -> dict[str, Any]:
    fields = _read_approval(payload, form)
    if fields["actionId"] != "approve":
        return fields
    ticked = [_at(payload.capabilities or (), pick) for pick in form.all("capability")]
    if not ticked:
        raise InvalidResponseError("Tick at least one capability, or deny.", param="capabilities")
    life_hours = _at(lives_on_offer(payload), form.text("life"))
    return {**fields, "capabilities": ticked, "lifeHours": life_hours}


def _read_input(payload: Payload, form: Form) -> dict[str, Any]:
    if payload.intent and form.text("fallback"):
        return {"actionId": form.text("fallback")}
    return {"data": data_from(schema_of(payload), form)}


def _read_questions(payload: Payload, form: Form) -> dict[str, Any]:
    questions = enumerate(payload.questions or ())
    return {"answers": [_read_question(question, step, form) for step, question in questions]}


def _read_question(question: Question, step: int, form: Form) -> dict[str, Any]:
    name, text = f"q{step}", form.filled(f"q{step}-text")
    picks = [pick for pick in form.all(name) if pick != _OWN_WORDS]
    if picks and text:
        message = f"Question {step + 1} has both a choice and your own words. Keep one of them."
        raise InvalidResponseError(message, param=name)
    if not picks and not text:
        raise InvalidResponseError(f"Question {step + 1} has no answer yet.", param=name)
    if text:
        return {"text": text}
    return {"selected": [_at(question.options or (), pick).key for pick in picks]}


_READERS: Mapping[str, Callable[[Payload, Form], dict[str, Any]]] = {
    "approval": _read_approval,
    "question": _read_questions,
    "input": _read_input,
    "grant_request": _read_grant_request,
    "admission": _read_approval,
}


def _at(choices: Sequence[T], posted: str) -> T:
    for position, choice in enumerate(choices):
        if str(position) == posted:
            return choice
    raise InvalidResponseError("That is not one of this request's choices.")


def _checked(shape: type[Shape], fields: dict[str, Any]) -> Shape:
    return validated(shape, fields, InvalidResponseError)
