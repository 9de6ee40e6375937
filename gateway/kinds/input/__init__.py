"""Inputs: a person fills in a form, and the asker gets `data` that fits its schema.

How the data is entered differs, and each way has a module here.
"""

from gateway.kinds.base import Controls, Kind, OpenPage
from gateway.kinds.input.optional import OptionalForm
from gateway.kinds.input.plain import PlainForm, schema_of
from gateway.kinds.input.secret import SecretForm
from gateway.kinds.input.widget import WidgetForm, check_actions
from gateway.model.cards import Block
from gateway.model.effects import AbandonWork, Effect
from gateway.model.errors import InvalidInputError
from gateway.model.payload import Payload
from gateway.model.requests import Closure, Request, Status, Verb
from gateway.model.responses import Draft, Outcome, Response
from gateway.model.risk import Risk
from gateway.text.wording import Words

__all__ = ["Input", "schema_of"]


class Input(Kind):
    name = "input"
    in_words = "input"
    default_risk = Risk.SAFE
    blocks_by_default = True
    for_owners = False
    takes_advice = True
    is_form = True
    fields = frozenset({"response_schema", "actions", "intent", "available"})

    def complete(self, payload: Payload) -> Payload:
        check_actions(payload)
        if not payload.title:
            raise InvalidInputError("An input needs a title.", param="title")
        if payload.response_schema is None:
            message = "An input needs a responseSchema: the JSON Schema of its answer."
            raise InvalidInputError(message, param="responseSchema")
        schema = schema_of(payload)
        schema.check_answerable()
        secret_fields = schema.secret_fields or None
        # A reply fills in a field. It never closes the request with no data.
        return payload.model_copy(update={"allow_reply": False, "secret_fields": secret_fields})

    def allows(self, payload: Payload) -> tuple[Verb, ...]:
        return (Verb.ANSWER,)

    def read(self, payload: Payload, response: Response) -> Outcome:
        return _form_of(payload).read(response)

    def effects(self, request: Request, closure: Closure) -> tuple[Effect, ...]:
        is_abandoned = request.payload.intent and closure.status is not Status.ANSWERED
        return (AbandonWork(),) if is_abandoned else ()

    def content(self, payload: Payload, say: Words) -> tuple[Block, ...]:
        return ()

    def controls(self, payload: Payload, draft: Draft, person: str | None, say: Words) -> Controls:
        return _form_of(payload).controls(say)

    def choose(
        self, payload: Payload, draft: Draft, code: str, say: Words
    ) -> Response | OpenPage | None:
        return _form_of(payload).choose(code)


def _form_of(payload: Payload) -> PlainForm:
    """No two of these can hold: each pair is refused when a request opens, or an intent loads."""
    if payload.has_widget:
        return WidgetForm(payload)
    if payload.secret_fields:
        return SecretForm(payload)
    if payload.fallback is not None:
        return OptionalForm(payload)
    return PlainForm(payload)
