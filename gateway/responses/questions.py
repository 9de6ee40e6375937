"""A turn's request as an `input_request`, and an `input_response` as its answer."""

from typing import Any, Literal

from gateway.model.errors import InvalidResponseError
from gateway.model.payload import Question
from gateway.model.requests import Request
from gateway.model.responses import Answer, Response
from gateway.model.turns import Asked, AskKind
from gateway.model.wire import Maybe
from gateway.responses.protocol import Shape, input_request_id_of
from gateway.text.redaction import Redactor
from gateway.turns.questions import SECRET_FIELD

# A secret must fit in one environment variable.
_MOST_BYTES = 100_000


class InputOption(Shape):
    id: str
    label: str
    description: Maybe[str] = None


class InputRequest(Shape):
    id: str
    type: Literal["input_request"] = "input_request"
    status: Literal["completed"] = "completed"
    kind: AskKind
    prompt: str
    options: Maybe[tuple[InputOption, ...]] = None
    expires_at: Maybe[int] = None
    hitl_id: str
    card_only: bool  # the client cannot answer it


def as_item(asked: Asked, request: Request | None, may_answer: bool) -> InputRequest:
    """`request` is None once retention has deleted it."""
    question = _only_question(request) if request else None
    options = tuple(
        InputOption(id=option.key, label=option.label, description=option.description)
        for option in (question and question.options) or ()
    )
    expires_at = request.expires_at if request else None
    return InputRequest(
        id=input_request_id_of(asked.request_id),
        kind=asked.kind or _nearest_kind(request, bool(options)),
        prompt=asked.text,
        options=options or None,
        expires_at=int(expires_at.timestamp()) if expires_at else None,
        hitl_id=asked.request_id,
        card_only=not (may_answer and (asked.kind or question)),
    )


def _only_question(request: Request) -> Question | None:
    """None unless one string can answer the request."""
    questions = request.payload.questions or ()
    return questions[0] if len(questions) == 1 and not questions[0].multi_select else None


def _nearest_kind(request: Request | None, has_options: bool) -> AskKind:
    if request and request.rules.owners_only:
        return "confirm"
    if request and request.payload.secret_fields:
        return "secret"
    return "choice" if has_options else "free_text"


def as_response(item: InputRequest, answer: Any, redactor: Redactor) -> Response:
    if fault := _fault(item, answer):
        options = [option.to_json() for option in item.options or ()]
        detail = {"input_request_id": item.id, "kind": item.kind, "options": options or None}
        raise InvalidResponseError(fault, param="input", detail=detail)
    if item.kind == "secret":
        return Response(data={SECRET_FIELD: answer})
    if item.options:
        return Response(answers=(Answer(selected=(answer,)),))
    return Response(answers=(Answer.from_stored({"text": redactor.text(answer)}),))


def _fault(item: InputRequest, answer: Any) -> str | None:
    """It never quotes the answer, which may be a secret."""
    if item.card_only:
        return "One string cannot answer this request. A person answers it on its card."
    if not isinstance(answer, str) or not answer.strip():
        return "answer must be a string that is not blank."
    if len(answer.encode()) > _MOST_BYTES:
        return f"answer may have at most {_MOST_BYTES:,} bytes."
    if item.kind == "secret" and "\0" in answer:
        return "A secret cannot hold a NUL."
    ids = [option.id for option in item.options or ()]
    if ids and answer not in ids:
        return f"answer must be the id of an option: {', '.join(ids)}."
    return None
