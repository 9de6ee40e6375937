"""The keyword arguments of each call, and how they are spelled on the wire."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from decimal import Decimal
from os import PathLike
from typing import Any, Literal, NotRequired, Required, TypedDict

from sayso.results import Attachment, Comment, Request
from sayso.schemas import Model

Risk = Literal["safe", "moderate", "dangerous", "restricted", "low", "medium", "high"]
Watcher = Callable[[Request], object]
Answerer = Callable[[Comment], Awaitable[str | None] | str | None]
"""Given a person's question, it returns the answer, or None to leave the question open."""
File = str | PathLike[str] | tuple[str, bytes | str]
"""A path, or a name and its content."""


class Widget(TypedDict, total=False):
    file: Required[str]
    input: Mapping[str, Any]


class Action(TypedDict, total=False):
    id: Required[str]
    label: Required[str]
    style: Literal["success", "primary", "danger", "muted"]
    widget: Widget


class Option(TypedDict, total=False):
    id: str
    label: Required[str]
    description: str


class Question(TypedDict, total=False):
    question: Required[str]
    header: str
    options: Sequence[str | Option]
    multi_select: bool


class Link(TypedDict, total=False):
    type: Required[str]
    id: Required[str]
    title: str
    url: str


class Source(TypedDict):
    id: str
    label: str


class GivenAnswer(TypedDict, total=False):
    selected: Sequence[str]
    text: str


class ResponseFields(TypedDict, total=False):
    action_id: str
    note: str | None
    data: Any
    custom_reply: str
    answers: Sequence[GivenAnswer]
    confidence: float | None
    rationale: str | None
    capabilities: Sequence[str] | None
    life_hours: float | None


class RequestFields(TypedDict, total=False):
    """None leaves a field out, except that `expires_in_ms=None` means never."""

    message: str | None
    parse_mode: Literal["plain", "markdown"] | None
    allow_reply: bool | None
    answers_questions: bool | None
    cancellable: bool | None
    tags: Sequence[str] | None
    metadata: Mapping[str, Any] | None
    risk: Risk | None
    blocking: bool | None
    expires_in_ms: int | None
    on_timeout: Literal["fail", "default", "escalate"] | None
    default_response: ResponseFields | None
    consequence: str | None
    chat: str | None
    addressee: str | None
    business: bool | None
    agent_id: str | None
    session_id: str | None
    run_id: str | None
    producer: str | None
    feature: str | None
    entity: str | None
    links: Sequence[Link] | None
    attachments: Sequence[File | Attachment] | None
    callback: str | None
    on_reply: str | None
    route: str | None
    started_by: str | None
    remind_every_ms: int | None
    max_reminders: int | None


class GuardFields(RequestFields, total=False):
    reason: str | None
    approvals_needed: int | None
    not_by: Sequence[str] | None
    claim_within_ms: int | None


class OpeningFields(RequestFields, total=False):
    operation: str | None
    idempotency_key: str | None
    supersedes: str | None


class ClarificationFields(RequestFields, total=False):
    idempotency_key: str | None


class Remember(TypedDict):
    key: str
    for_ms: int


class CallFields(TypedDict):
    name: str
    arguments: Mapping[str, Any]


class Editable(TypedDict, total=False):
    """Beside a `call` it has no `values`, and edits the call's arguments."""

    values: Mapping[str, Any]
    schema: Required[Mapping[str, Any] | type[Model]]


class ApprovalFields(OpeningFields, GuardFields, total=False):
    call: CallFields | None
    will_claim: bool
    actions: Sequence[Action] | None
    response_schema: Mapping[str, Any] | None
    capability: str | None
    remember: Remember | None
    editable: Editable | Model | None


class InputFields(OpeningFields, total=False):
    actions: Sequence[Action] | None


class GrantRequestFields(OpeningFields, total=False):
    title: str | None
    scope: str | None
    life_hours: float | None
    max_calls: int | None


class CheckFields(TypedDict, total=False):
    agent_id: str | None
    session_id: str | None
    run_id: str | None
    ask: bool | None
    scope: str | None
    reason: str | None


class SignInFields(OpeningFields, total=False):
    title: str | None


class QuestionFields(OpeningFields, total=False):
    title: str | None
    header: str | None
    multi_select: bool | None


class Filters(TypedDict, total=False):
    status: str | Sequence[str] | None
    kind: str | Sequence[str] | None
    producer: str | Sequence[str] | None
    tag: str | Sequence[str] | None
    asked_by: str | Sequence[str] | None
    risk: str | Sequence[str] | None
    rule: str | Sequence[str] | None
    route: str | Sequence[str] | None
    verdict: str | Sequence[str] | None
    approved_by: str | Sequence[str] | None
    agent_id: str | None
    run_id: str | None
    session_id: str | None
    responder: str | None
    feature: str | None
    entity: str | None
    capability: str | None
    q: str | None
    stuck: bool | None
    closes_within_hours: float | None
    window: str | None
    sort: Literal["oldest", "newest", "expiry", "risk", "decided"] | None
    cursor: str | None
    limit: int | None
    detail: Literal["full"] | None
    facets: bool | None


class AgentFields(TypedDict, total=False):
    role: str | None
    task: str | None
    parent_id: str | None
    chat: str | None
    addressee: str | None
    business: bool | None
    interactive: bool | None
    available: Sequence[Source] | None
    subjects: Sequence[str] | None
    session_id: str | None
    run_id: str | None
    started_by: str | None


class BudgetFields(TypedDict):
    sum: str
    """An expression that gives a request's amount, such as `call.arguments.eur`."""
    at_most: float | Decimal
    per: NotRequired[str | None]
    """A rolling window, such as `1d`. Without one, the budget is for the allowance's whole life."""


def to_wire(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Rename the top level to camelCase. Whatever is inside a value stays as it was given."""
    return {
        _camel_case(name): value
        for name, value in fields.items()
        if value is not None or name == "expires_in_ms"
    }


def _camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(word.capitalize() for word in others)
