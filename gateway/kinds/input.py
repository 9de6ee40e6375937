"""Inputs: a person fills in a form, and the asker gets `data` that fits its schema."""

from gateway.forms.schemas import Schema, load_schema
from gateway.forms.showing import value_lines
from gateway.kinds import widget_inputs
from gateway.kinds.base import Controls, OpenPage
from gateway.model.cards import Block
from gateway.model.effects import Effect
from gateway.model.errors import InvalidInputError, InvalidResponseError
from gateway.model.payload import Payload
from gateway.model.requests import Closure, Request, Verb
from gateway.model.responses import Draft, Outcome, Response, Verdict
from gateway.model.risk import Risk
from gateway.text.wording import Words


class Input:
    name = "input"
    in_words = "input"
    default_risk = Risk.SAFE
    blocks_by_default = True
    for_owners = False
    askable = True
    takes_advice = True
    needs = None
    fields = frozenset({"response_schema", "actions"})
    response_fields = frozenset[str]()

    def complete(self, payload: Payload) -> Payload:
        widget_inputs.check_actions(payload)
        if not payload.title:
            raise InvalidInputError("An input needs a title.", param="title")
        if payload.response_schema is None:
            message = "An input needs a responseSchema: the JSON Schema of its answer."
            raise InvalidInputError(message, param="responseSchema")
        if schema_of(payload).has_secret:
            message = "responseSchema has a writeOnly property, and a form cannot take a secret."
            raise InvalidInputError(message, param="responseSchema")
        # A reply fills in a field. It never closes the request with no data.
        return payload.model_copy(update={"allow_reply": False})

    def allows(self, payload: Payload) -> tuple[Verb, ...]:
        return (Verb.ANSWER,)

    def read(self, payload: Payload, response: Response) -> Outcome:
        if payload.has_widget:
            return widget_inputs.read(payload, response)
        if response.data is None or response.action_id is not None:
            message = "An input is answered with data alone, which must fit its responseSchema."
            raise InvalidResponseError(message, param="data")
        schema = schema_of(payload)
        schema.check(response.data)
        quote = "\n".join(value_lines(schema.form, response.data))
        verdict = Verdict.SUBMITTED
        return Outcome(verdict=verdict, label=verdict.in_words, quote=quote or None)

    def effects(self, request: Request, closure: Closure) -> tuple[Effect, ...]:
        return ()

    def content(self, payload: Payload, say: Words) -> tuple[Block, ...]:
        return ()

    def controls(self, payload: Payload, draft: Draft, person: str | None, say: Words) -> Controls:
        if payload.has_widget:
            return widget_inputs.controls(payload, say)
        return Controls((), ())

    def choose(self, payload: Payload, draft: Draft, code: str, say: Words) -> OpenPage | None:
        return widget_inputs.choose(payload, code)

    def take_text(
        self, payload: Payload, draft: Draft, step: int, text: str, say: Words
    ) -> Response:
        return Response(custom_reply=text)


def schema_of(payload: Payload) -> Schema:
    return load_schema(payload.response_schema or {})
