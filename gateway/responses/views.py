"""A turn as a response object, and as the items that it was started with."""

from collections.abc import Iterator
from typing import Any, Literal

from gateway.model.turns import TurnStatus
from gateway.model.wire import Maybe
from gateway.responses.protocol import Shape, input_request_id_of
from gateway.responses.questions import InputRequest
from gateway.responses.reading import Found
from gateway.responses.sending import ANSWER, BESIDE

_STATUSES = {
    TurnStatus.COMPLETED: "completed",
    TurnStatus.INPUT_REQUIRED: "incomplete",
    TurnStatus.FAILED: "failed",
}
IN_PROGRESS = "in_progress"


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


def as_begun(found: Found) -> ResponseObject:
    return ResponseObject(
        id=found.id,
        created_at=int(found.turn.created_at.timestamp()),
        model=found.session.role,
        previous_response_id=found.previous_id,
        metadata=ResponseMetadata(session_id=found.session.id),
    )


def as_it_stands(found: Found) -> ResponseObject:
    turn = found.turn
    has_failed = turn.status is TurnStatus.FAILED
    metadata = ResponseMetadata(
        session_id=found.session.id,
        voided_input_requests=tuple(map(input_request_id_of, turn.voided)) or None,
        next_response_id=found.next_id,
    )
    progress = {
        "status": _STATUSES.get(turn.status, IN_PROGRESS),
        "output": tuple(_output(found)),
        "error": ResponseFailure(message=turn.error or "") if has_failed else None,
        "incomplete_details": IncompleteDetails() if turn.asked else None,
        "metadata": metadata,
    }
    return as_begun(found).model_copy(update=progress)


def _output(found: Found) -> Iterator[OutputMessage | InputRequest]:
    def message(name: str, text: str) -> OutputMessage:
        return OutputMessage(id=_item_id("msg", found, name), content=(OutputText(text=text),))

    turn = found.turn
    if turn.output:
        yield message("reply", turn.output)
    if turn.asked and found.question:
        yield found.question
        yield message("question", turn.asked.text)
        if turn.asked.abandoned:
            yield message("abandoned", turn.asked.abandoned)


def input_items(found: Found) -> InputItems:
    """After an answer on a card, the one item is the message that the role was given."""
    turn, items = found.turn, list[dict[str, Any]]()
    if turn.answers and ANSWER in turn.prompt.data:
        answer = {
            "id": _item_id("inresp", found, "input"),
            "type": "input_response",
            "input_request_id": input_request_id_of(turn.answers),
            "answer": turn.prompt.data[ANSWER],
        }
        items.append(answer)
    if text := turn.prompt.data.get(BESIDE, turn.prompt.text):
        message = {
            "id": _item_id("msg", found, "input"),
            "type": "message",
            "role": "user",
            "content": [{"type": "input_text", "text": text}],
        }
        items.append(message)
    return InputItems(data=tuple(items), first_id=items[0]["id"], last_id=items[-1]["id"])


def _item_id(prefix: str, found: Found, name: str) -> str:
    return f"{prefix}_{found.id.removeprefix('resp_')}_{name}"
