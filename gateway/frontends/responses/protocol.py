"""The Unified Harness Protocol: its version, ids and errors, and how a call's body is read."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, StrictBool, field_validator

from gateway.core.http.bodies import as_shape
from gateway.frontends.turns.model import TURN_ID_PREFIX
from gateway.model.brain import Brain
from gateway.model.errors import InvalidInputError, NotFoundError, SaysoError, TurnedAwayError
from gateway.model.json_model import JsonModel, Name, item_limit
from gateway.model.settings import Config
from gateway.model.tokens import REQUEST_ID_PREFIX

VERSION = "2026-10-19"

_ROLES = ("user", "assistant", "system", "developer")
_MOST_ITEMS, _MOST_PARTS = 1000, 100


class Shape(JsonModel):
    """The protocol's JSON. Its fields are in snake_case, and unknown ones are ignored."""

    model_config = ConfigDict(alias_generator=None, extra="ignore")


class BadRequestError(InvalidInputError):
    status = 400


class UnsupportedVersionError(SaysoError):
    code, status = "unsupported_protocol_version", 400


class NoSuchResponseError(NotFoundError):
    code = "response_not_found"

    def __init__(self) -> None:
        super().__init__("This key has no response with that id.")


class SessionBusyError(TurnedAwayError):
    code, status = "session_busy", 409


class NotLatestError(TurnedAwayError):
    code, status = "sayso_not_latest", 409


class UnclearRetryError(TurnedAwayError):
    code, status = "sayso_unclear_retry", 409


class ModelUnavailableError(SaysoError):
    code, status = "model_unavailable", 422


class InputPart(Shape):
    type: str = "input_text"
    text: str = ""


class InputItem(Shape):
    """A `message`, or an `input_response`."""

    type: str = "message"
    role: str = "user"
    content: Annotated[tuple[InputPart, ...], item_limit(_MOST_PARTS)] | None = None
    input_request_id: str | None = None
    answer: Any = None  # what is wrong with it depends on its question

    @field_validator("content", mode="before", json_schema_input_type=str | list[InputPart] | None)
    @classmethod
    def _a_string_is_one_part(cls, content: Any) -> Any:
        return [{"text": content}] if isinstance(content, str) else content


class NewResponse(Shape):
    input: Annotated[tuple[InputItem, ...], item_limit(_MOST_ITEMS)]
    model: Name | None = None
    previous_response_id: str | None = None
    stream: StrictBool = False
    background: StrictBool = False
    # Either of these tells one user's retry from another user's call.
    user: Any = None
    safety_identifier: Any = None

    @field_validator("input", mode="before", json_schema_input_type=str | list[InputItem])
    @classmethod
    def _a_string_is_one_message(cls, items: Any) -> Any:
        return [{"content": items}] if isinstance(items, str) else items


@dataclass(frozen=True, repr=False)
class Call:
    """One `POST /v1/responses`. Any part of it may hold a secret."""

    body: NewResponse
    text: str  # what the user has said since the assistant last spoke
    earlier: list[dict[str, str]]  # the messages before that, as in a turn's history
    answer: InputItem | None
    verbatim: str  # the same for two calls only if they ask for the same work
    idempotency_key: str | None
    is_retry: bool  # as its client says in a header


class Capabilities(Shape):
    input_requests: bool = True


class Discovery(Shape):
    object: Literal["uhp.discovery"] = "uhp.discovery"
    protocol: Literal["uhp"] = "uhp"
    versions: tuple[str, ...] = (VERSION,)
    default_version: str = VERSION
    capabilities: Capabilities = Capabilities()
    input_request_roles: tuple[str, ...]


def response_id_of(turn_id: str) -> str:
    return "resp_" + turn_id.removeprefix(TURN_ID_PREFIX)


def turn_id_of(response_id: str) -> str:
    match = re.fullmatch("resp_([0-9a-f]+)", response_id)
    if match is None:
        raise NoSuchResponseError
    return TURN_ID_PREFIX + match[1]


def input_request_id_of(request_id: str) -> str:
    return "inreq_" + request_id.removeprefix(REQUEST_ID_PREFIX)


def discovery(config: Config, brain: Brain) -> Discovery:
    """Anyone may read it, so it names only roles that a key has been given."""
    listed = {name for key in config.keys for name in key.roles}
    can_ask = [
        name
        for name, role in brain.roles.items()
        if name in listed and role.may_ask_questions and role.can_run(config.default_run)
    ]
    return Discovery(input_request_roles=tuple(sorted(can_ask)))


def read_call(sent: dict[str, Any], idempotency_key: str | None, is_retry: bool) -> Call:
    body = as_shape(sent, NewResponse, BadRequestError)
    messages, answer = list(_messages_in(body.input)), _answer_in(body)
    after_replies = [at for at, it in enumerate(messages, 1) if it["role"] == "assistant"]
    last_reply_end = max(after_replies, default=0)
    earlier = [it for it in messages[:last_reply_end] if it["content"]]
    text = "\n\n".join(it["content"] for it in messages[last_reply_end:] if it["content"])
    if answer is None and not text.strip():
        raise BadRequestError("input needs a user message with some text.", param="input")
    work = {name: value for name, value in sent.items() if name not in ("stream", "background")}
    verbatim = json.dumps(work, sort_keys=True)
    return Call(body, text, earlier, answer, verbatim, idempotency_key, is_retry)


def _answer_in(body: NewResponse) -> InputItem | None:
    answers = [item for item in body.input if item.type == "input_response"]
    if not answers:
        return None
    if len(answers) > 1:
        raise BadRequestError("input may hold only one input_response.", param="input")
    if body.previous_response_id is None:
        message = "An input_response needs previous_response_id: the response that asked."
        raise BadRequestError(message, param="previous_response_id")
    if answers[0].input_request_id is None:
        message = "An input_response needs input_request_id: the id of the input_request item."
        raise BadRequestError(message, param="input")
    return answers[0]


def _messages_in(items: tuple[InputItem, ...]) -> Iterator[dict[str, str]]:
    for position, item in enumerate(items):
        param = f"input[{position}]"
        if item.type in ("input_request", "input_response"):
            continue
        if item.type != "message" or item.role not in _ROLES:
            message = f"{param} must be a message ({', '.join(_ROLES)}) or an input_response."
            raise BadRequestError(message, param=param)
        if item.role in ("user", "assistant"):
            yield {"role": item.role, "content": _text_of(item, f"{param}.content")}


def _text_of(message: InputItem, param: str) -> str:
    parts = message.content or ()
    if message.role == "user" and any(part.type != "input_text" for part in parts):
        reason = f"{param} may hold only input_text: a role takes no files or images."
        raise BadRequestError(reason, param=param)
    return "\n\n".join(part.text for part in parts if part.text)
