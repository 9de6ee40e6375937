"""Reading what was posted from a request's page as a response.

Each kind has a reader here, and a template that draws its form. Choices are posted by position,
because a browser would alter the line breaks in an id.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from gateway.core.http.bodies import Shape, validated
from gateway.core.kinds.grant_request import lives_on_offer
from gateway.core.kinds.input import schema_of
from gateway.core.logic.edits import request_form_of
from gateway.features.reassignment.model import Reassignment
from gateway.frontends.inbox.forms import Form, approved_data, data_from
from gateway.model.errors import InvalidResponseError
from gateway.model.json_model import LONGEST_TEXT
from gateway.model.payload import Payload, Question
from gateway.model.requests import Request
from gateway.model.responses import Response

T = TypeVar("T")

_OWN_WORDS = "text"  # the radio button beside a question's text box


def answer_from(request: Request, form: Form) -> Response:
    if request.kind not in _READERS:
        raise InvalidResponseError("This request takes no answer.")
    fields = _READERS[request.kind](request.payload, form)
    request_form = request_form_of(request)
    edit = request_form if request_form and request_form.is_edit else None
    if request.pending and edit and fields["actionId"] == edit.approves_with:
        fields["data"] = approved_data(edit, form)
    return response_with_note(fields, form)


def response_with_note(fields: Mapping[str, Any], form: Form) -> Response:
    return _validated(Response, {**fields, "note": form.limited("note", "note")})


def reply_from(form: Form) -> Response:
    if form.limited("note", "reply", LONGEST_TEXT) is None:
        raise InvalidResponseError("Type your reply first.", param="note")
    return _validated(Response, {"customReply": form.text("note")})


def reason_from(form: Form) -> str | None:
    return form.limited("note", "note") or form.limited("why", "reason")


def reassignment_from(form: Form) -> Reassignment:
    if not form.text("to").replace(",", "").strip():
        raise InvalidResponseError("Name a person or a group to hand it to.", param="to")
    return _validated(
        Reassignment, {"to": form.text("to"), "reason": form.limited("why", "reason")}
    )


def _read_approval(payload: Payload, form: Form) -> dict[str, Any]:
    return {"actionId": _choice_at(payload.actions or (), form.text("action")).id}


def _read_grant_request(payload: Payload, form: Form) -> dict[str, Any]:
    fields = _read_approval(payload, form)
    if fields["actionId"] != "approve":
        return fields
    ticked = [_choice_at(payload.capabilities or (), pick) for pick in form.all("capability")]
    if not ticked:
        raise InvalidResponseError("Tick at least one capability, or deny.", param="capabilities")
    life_hours = _choice_at(lives_on_offer(payload), form.text("life"))
    return {**fields, "capabilities": ticked, "lifeHours": life_hours}


def _read_input(payload: Payload, form: Form) -> dict[str, Any]:
    if payload.intent and form.text("fallback"):
        return {"actionId": form.text("fallback")}
    return {"data": data_from(schema_of(payload), form)}


def _read_questions(payload: Payload, form: Form) -> dict[str, Any]:
    questions = enumerate(payload.questions or ())
    return {"answers": [_read_question(question, step, form) for step, question in questions]}


def _read_question(question: Question, step: int, form: Form) -> dict[str, Any]:
    name, text = f"q{step}", form.limited(f"q{step}-text", "answer", LONGEST_TEXT)
    picks = [pick for pick in form.all(name) if pick != _OWN_WORDS]
    if picks and text:
        message = f"Question {step + 1} has both a choice and your own words. Keep one of them."
        raise InvalidResponseError(message, param=name)
    if not picks and not text:
        raise InvalidResponseError(f"Question {step + 1} has no answer yet.", param=name)
    if text:
        return {"text": text}
    return {"selected": [_choice_at(question.options or (), pick).key for pick in picks]}


_READERS: Mapping[str, Callable[[Payload, Form], dict[str, Any]]] = {
    "approval": _read_approval,
    "question": _read_questions,
    "input": _read_input,
    "grant_request": _read_grant_request,
    "admission": _read_approval,
}


def _choice_at(choices: Sequence[T], posted: str) -> T:
    for position, choice in enumerate(choices):
        if str(position) == posted:
            return choice
    raise InvalidResponseError("That is not one of this request's choices.")


def _validated(shape: type[Shape], fields: dict[str, Any]) -> Shape:
    return validated(shape, fields, InvalidResponseError)
