"""A new request, as an asker sends it."""

from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, StrictBool, StrictInt, ValidationInfo, field_validator, model_validator
from pydantic_core import to_json

from gateway.model.attachments import MOST_ATTACHMENTS
from gateway.model.brain import Sources
from gateway.model.capabilities import Remember
from gateway.model.json_model import (
    JsonModel,
    Label,
    Maybe,
    Name,
    Title,
    is_stored,
    item_limit,
    text_limit,
)
from gateway.model.payload import Wording
from gateway.model.responses import Response
from gateway.model.risk import Risk

DEFAULT_REMINDERS = 3
MOST_REMINDERS = 100
_MOST_METADATA_BYTES = 64 * 1024
_TEN_YEARS_MS = 10 * 366 * 24 * 3600 * 1000
_Milliseconds = Annotated[StrictInt, Field(gt=0, le=_TEN_YEARS_MS)]

# A model writes a request's words. Its rules come from the model's record and role.
FIELDS_FOR_MODELS = frozenset(
    {"kind", "risk", "supersedes", "intent", "will_claim", "attachments", *Wording.model_fields}
)


class Link(JsonModel):
    type: Name
    id: Name
    title: Maybe[Title] = None
    url: Maybe[Annotated[str, text_limit(2000, one_line=True)]] = None

    @field_validator("url")
    @classmethod
    def _is_a_web_address(cls, url: str | None, info: ValidationInfo) -> str | None:
        if url is None or is_stored(info):
            return url
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.netloc:
            raise ValueError("must be an http or https URL")
        return url


class Ask(Wording):
    kind: Name
    risk: Risk | None = None
    blocking: StrictBool | None = None
    # Absent takes the default; null is never.
    expires_in_ms: _Milliseconds | None = None
    on_timeout: Literal["fail", "default", "escalate"] = "fail"
    default_response: Response | None = None
    consequence: Label | None = None
    chat: Name | None = None
    addressee: Name | None = None
    business: StrictBool = False
    agent_id: Name | None = None
    session_id: Name | None = None
    run_id: Name | None = None
    producer: Name | None = None
    feature: Name | None = None
    entity: Name | None = None
    links: Annotated[tuple[Link, ...], item_limit(50)] | None = None
    attachments: Annotated[tuple[Name, ...], item_limit(MOST_ATTACHMENTS)] | None = None
    callback: Name | None = None
    route: Name | None = None
    started_by: Name | None = None
    approvals_needed: Annotated[StrictInt, Field(ge=1)] | None = None
    not_by: Annotated[tuple[Name, ...], item_limit(50)] | None = None
    supersedes: Name | None = None
    will_claim: StrictBool = False
    claim_within_ms: _Milliseconds | None = None
    remind_every_ms: _Milliseconds | None = None
    max_reminders: Annotated[StrictInt, Field(ge=0, le=MOST_REMINDERS)] | None = None
    remember: Remember | None = None
    intent: Name | None = None
    available: Sources | None = None

    @model_validator(mode="before")
    @classmethod
    def _an_intent_is_an_input(cls, sent: Any) -> Any:
        names_intent = isinstance(sent, dict) and sent.get("intent") is not None
        return {"kind": "input", **sent} if names_intent else sent

    @field_validator("metadata")
    @classmethod
    def _is_small(cls, metadata: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        if not is_stored(info) and (size := len(to_json(metadata))) > _MOST_METADATA_BYTES:
            raise ValueError(
                f"is {size:,} bytes of JSON, and the limit is {_MOST_METADATA_BYTES:,}"
            )
        return metadata
