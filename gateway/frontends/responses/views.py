"""A turn as a response object, and as the items that it was started with."""

from collections.abc import Iterator
from typing import Any, Literal

from gateway.frontends.responses.protocol import Shape, input_request_id_of
from gateway.frontends.responses.reading import InputRequest, StoredResponse
from gateway.frontends.responses.service import ANSWER, BESIDE
from gateway.frontends.turns.model import TurnStatus
from gateway.model.json_model import Maybe

IN_PROGRESS = "in_progress"

_STATUSES = {
    TurnStatus.COMPLETED: "completed",
    TurnStatus.INPUT_REQUIRED: "incomplete",
    TurnStatus.FAILED: "failed",
}


class OutputText(Shape):
    type: Literal["output_text"] = "output_text"
    text: str
    annotations: tuple[()] = ()


class OutputMessage(Shape):
    id: str
    type: Literal["message"] = "message"
    role: Literal["assistant"] = "assistant"
    status: str = "completed"
    content: tuple[OutputText, ...]


class ResponseFailure(Shape):
    code: Literal["server_error"] = "server_error"
    message: str


class IncompleteDetails(Shape):
    reason: Literal["input_required"] = "input_required"


class ResponseMetadata(Shape):
    session_id: str
    voided_input_requests: Maybe[tuple[str, ...]] = None
    next_response_id: Maybe[str] = None


class ResponseObject(Shape):
    id: str
    object: Literal["response"] = "response"
    created_at: int
    status: str = IN_PROGRESS
    model: str
    previous_response_id: str | None
    output: tuple[OutputMessage | InputRequest, ...] = ()
    error: ResponseFailure | None = None
    incomplete_details: IncompleteDetails | None = None
    metadata: ResponseMetadata
    # OpenAI's clients expect these.
    store: bool = True
    usage: None = None
    tools: tuple[()] = ()
    tool_choice: Literal["none"] = "none"
    parallel_tool_calls: bool = False


class InputItems(Shape):
    object: Literal["list"] = "list"
    data: tuple[dict[str, Any], ...]
    first_id: str
    last_id: str
    has_more: bool = False


def initial_response_object(stored: StoredResponse) -> ResponseObject:
    return ResponseObject(
        id=stored.id,
        created_at=int(stored.turn.created_at.timestamp()),
        model=stored.session.role,
        previous_response_id=stored.previous_id,
        metadata=ResponseMetadata(session_id=stored.session.id),
    )


def response_object(stored: StoredResponse) -> ResponseObject:
    turn = stored.turn
    has_failed = turn.status is TurnStatus.FAILED
    metadata = ResponseMetadata(
        session_id=stored.session.id,
        voided_input_requests=tuple(map(input_request_id_of, turn.voided)) or None,
        next_response_id=stored.next_id,
    )
    progress = {
        "status": _STATUSES.get(turn.status, IN_PROGRESS),
        "output": tuple(_output(stored)),
        "error": ResponseFailure(message=turn.error or "") if has_failed else None,
        "incomplete_details": IncompleteDetails() if turn.asked else None,
        "metadata": metadata,
    }
    return initial_response_object(stored).model_copy(update=progress)


def input_items(stored: StoredResponse) -> InputItems:
    """After an answer on a card, the one item is the message that the role was given."""
    turn, items = stored.turn, list[dict[str, Any]]()
    if turn.answers and ANSWER in turn.prompt.data:
        answer = {
            "id": _item_id("inresp", stored, "input"),
            "type": "input_response",
            "input_request_id": input_request_id_of(turn.answers),
            "answer": turn.prompt.data[ANSWER],
        }
        items.append(answer)
    if text := turn.prompt.data.get(BESIDE, turn.prompt.text):
        message = {
            "id": _item_id("msg", stored, "input"),
            "type": "message",
            "role": "user",
            "content": [{"type": "input_text", "text": text}],
        }
        items.append(message)
    return InputItems(data=tuple(items), first_id=items[0]["id"], last_id=items[-1]["id"])


def _output(stored: StoredResponse) -> Iterator[OutputMessage | InputRequest]:
    def message(name: str, text: str) -> OutputMessage:
        return OutputMessage(id=_item_id("msg", stored, name), content=(OutputText(text=text),))

    turn = stored.turn
    if turn.output:
        yield message("reply", turn.output)
    if turn.asked and stored.question:
        yield stored.question
        yield message("question", turn.asked.text)
        if turn.asked.abandoned:
            yield message("abandoned", turn.asked.abandoned)


def _item_id(prefix: str, stored: StoredResponse, name: str) -> str:
    return f"{prefix}_{stored.id.removeprefix('resp_')}_{name}"
