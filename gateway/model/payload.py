"""What is asked: the words and choices of a request, as opposed to its rules."""

import json
import re
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, AnyHttpUrl, Field, StrictBool, ValidationInfo, field_validator

from gateway.model.attachments import Attachment
from gateway.model.capabilities import (
    Calls,
    Capabilities,
    CapabilityName,
    Declaration,
    GrantTerms,
    Hours,
    Remember,
    Subject,
)
from gateway.model.cards import Style
from gateway.model.json_model import (
    JsonModel,
    Label,
    LongText,
    Maybe,
    Name,
    Remark,
    Title,
    is_stored,
    item_limit,
    text_limit,
)
from gateway.model.revisions import Revision

MOST_CHOICES = 50
_MOST_ARGUMENT_CHARACTERS = 100_000

FORM_WIDGET = "ui://engine/form"
REVIEW_WIDGET = "ui://engine/review"
BRAIN_WIDGET_PREFIX = "ui://brain/"

_LONGEST_URL = 2000
# Browsers skip or reinterpret whatever this leaves out, each in its own way.
_PLAIN_START = re.compile(r"https?://([^/?#]+)", re.IGNORECASE)
_PLAIN_HOST = re.compile(r"[a-z0-9_.-]{1,253}|\[[0-9a-f:]+\]")


class Widget(JsonModel):
    file: Name = Field(
        description=f"{FORM_WIDGET}, {REVIEW_WIDGET}, or {BRAIN_WIDGET_PREFIX}<name>."
    )
    input: dict[str, Any] = Field(default_factory=dict)

    @property
    def brain_name(self) -> str | None:
        """A key of `Brain.widgets`. It is never used as a path."""
        return (
            self.file.removeprefix(BRAIN_WIDGET_PREFIX)
            if self.file.startswith(BRAIN_WIDGET_PREFIX)
            else None
        )


class Action(JsonModel):
    id: Label
    label: Label
    style: Maybe[Style] = None
    widget: Maybe[Widget] = None


class Option(JsonModel):
    id: Maybe[Label] = None
    label: Label
    description: Maybe[Remark] = None

    @property
    def key(self) -> str:
        return self.id or self.label


class Question(JsonModel):
    question: Annotated[str, text_limit(100_000)]
    header: Maybe[Title] = None
    options: Maybe[Annotated[tuple[Option, ...], item_limit(MOST_CHOICES)]] = None
    multi_select: StrictBool = False


class Editable(JsonModel):
    """Values that an approver may correct, and the JSON Schema that they must then fit."""

    values: dict[str, Any] = Field(default_factory=dict)  # beside a call, its arguments
    values_schema: dict[str, Any] = Field(alias="schema")


class Call(JsonModel):
    name: Name
    arguments: dict[str, Any] = Field(default_factory=dict)

    @field_validator("arguments")
    @classmethod
    def _fit(cls, arguments: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        if is_stored(info):
            return arguments
        size, most = len(json.dumps(arguments, ensure_ascii=False)), _MOST_ARGUMENT_CHARACTERS
        if size > most:
            raise ValueError(f"is {size:,} characters of JSON, and the limit is {most:,}")
        return arguments


def _as_a_browser_reads_it(url: str, info: ValidationInfo) -> str:
    """Pydantic parses by the browsers' standard, so letters outside ASCII become punycode."""
    if is_stored(info):
        return url
    start = _PLAIN_START.match(url)
    if start is None:
        raise ValueError("must be an http or https URL")
    if not url.isprintable() or " " in url or "\\" in url:
        raise ValueError("must hold no space, backslash or unseen character: percent-encode it")
    if "@" in start[1]:
        raise ValueError("must have no user name before its host, as that can pass for the host")
    try:
        parsed = AnyHttpUrl(url)
    except ValueError:
        raise ValueError("must be a URL with a valid host and port") from None
    if not _PLAIN_HOST.fullmatch(parsed.host or ""):
        raise ValueError("must be a URL with a valid host and port")
    if (length := len(str(parsed))) > _LONGEST_URL:
        raise ValueError(
            f"has {length:,} characters once encoded, and the limit is {_LONGEST_URL:,}"
        )
    return str(parsed)


_SignInUrl = Annotated[
    str,
    AfterValidator(_as_a_browser_reads_it),
    Field(description="An http or https URL of at most 2,000 characters, with no user name."),
]


class Wording(JsonModel):
    """The fields that any asker may fill, a model included."""

    title: Maybe[Title] = None
    message: Maybe[LongText] = None
    parse_mode: Literal["plain", "markdown"] = "plain"
    operation: Maybe[LongText] = None
    call: Maybe[Call] = None
    actions: Maybe[Annotated[tuple[Action, ...], item_limit(MOST_CHOICES, least=1)]] = None
    questions: Maybe[Annotated[tuple[Question, ...], item_limit(4, least=1)]] = None
    response_schema: Maybe[dict[str, Any]] = None
    editable: Maybe[Editable] = None
    allow_reply: StrictBool = True
    answers_questions: Maybe[StrictBool] = None
    cancellable: StrictBool = True
    tags: Annotated[tuple[Name, ...], item_limit(32)] = ()
    metadata: dict[str, Any] = Field(default_factory=dict)
    on_reply: Maybe[Literal["conversation"]] = None
    capability: Maybe[CapabilityName] = None
    capabilities: Maybe[Capabilities] = None
    reason: Maybe[Remark] = None
    scope: Maybe[Subject] = None
    life_hours: Maybe[Hours] = None
    max_calls: Maybe[Calls] = None
    service: Maybe[Name] = None
    url: Maybe[_SignInUrl] = None


class Payload(Wording):
    """The wording as it is stored: redacted, and with its kind's defaults filled in."""

    intent: Maybe[str] = None  # it is a clarification, with the wording of this intent
    fallback: Maybe[dict[str, Any]] = None  # the `data` of best judgment, which makes it optional
    secret_fields: Maybe[tuple[str, ...]] = None  # the writeOnly properties of its form
    hidden_characters: Maybe[int] = None  # how much of `operation` and `call` was redacted
    attachments: Maybe[tuple[Attachment, ...]] = None
    revision: Maybe[Revision] = None
    remember: Maybe[Remember] = None
    declared: Maybe[dict[str, Declaration]] = None  # the policy on each capability that it names

    @property
    def named_capabilities(self) -> tuple[str, ...]:
        return (self.capability,) if self.capability else self.capabilities or ()

    @property
    def grant_terms(self) -> GrantTerms | None:
        if self.scope is None or self.life_hours is None:
            return None
        return GrantTerms(scope=self.scope, life_hours=self.life_hours, max_calls=self.max_calls)

    @property
    def has_widget(self) -> bool:
        return any(action.widget for action in self.actions or ())

    @property
    def headline(self) -> str:
        if self.title:
            return self.title
        return self.questions[0].question if self.questions else ""


def host_of(url: str) -> str:
    """With its port, if it names one."""
    return urlsplit(url).netloc


def has_lookalike_host(url: str) -> bool:
    return any(label.startswith("xn--") for label in host_of(url).split("."))
