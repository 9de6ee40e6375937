"""Inputs: a person fills in a form, and the asker gets `data` that fits its schema."""

from collections.abc import Mapping
from typing import Any

from gateway.forms.schemas import Schema, load_schema
from gateway.forms.showing import value_lines
from gateway.kinds import widget_inputs
from gateway.kinds.base import Choice, Controls, Kind, OpenPage
from gateway.model.cards import Aside, Block, Style
from gateway.model.effects import AbandonWork, Effect
from gateway.model.errors import (
    DataFault,
    InvalidDataError,
    InvalidInputError,
    InvalidResponseError,
)
from gateway.model.intents import BEST_JUDGMENT, STOP_ASKING
from gateway.model.payload import Payload
from gateway.model.requests import Closure, Request, Status, Verb
from gateway.model.responses import Draft, Outcome, Response, Verdict
from gateway.model.risk import Risk
from gateway.text.wording import Words

_ENTER_SECRET = "secret"
_ACTIONS = {"best": BEST_JUDGMENT, "stop": STOP_ASKING}  # by their buttons' codes
_LABELS = {BEST_JUDGMENT: "Use best judgment", STOP_ASKING: "Stop asking me"}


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
        widget_inputs.check_actions(payload)
        if not payload.title:
            raise InvalidInputError("An input needs a title.", param="title")
        if payload.response_schema is None:
            message = "An input needs a responseSchema: the JSON Schema of its answer."
            raise InvalidInputError(message, param="responseSchema")
        secret_fields = schema_of(payload).secret_fields or None
        # A reply fills in a field. It never closes the request with no data.
        return payload.model_copy(update={"allow_reply": False, "secret_fields": secret_fields})

    def allows(self, payload: Payload) -> tuple[Verb, ...]:
        return (Verb.ANSWER,)

    def read(self, payload: Payload, response: Response) -> Outcome:
        if payload.has_widget:
            return widget_inputs.read(payload, response)
        if label := _LABELS.get(response.action_id or ""):
            _check_fallback_action(payload, response)
            return Outcome(verdict=Verdict.SUBMITTED, label=label)
        if response.data is None or response.action_id is not None:
            message = "An input is answered with data alone, which must fit its responseSchema."
            raise InvalidResponseError(message, param="data")
        schema = schema_of(payload)
        schema.check(response.data)
        _refuse_strays(schema, response.data)
        # A clarification's values are not for everyone who sees its outcome.
        quote = None if payload.intent else "\n".join(value_lines(schema.form, response.data))
        verdict = Verdict.SUBMITTED
        return Outcome(verdict=verdict, label=verdict.in_words, quote=quote or None)

    def effects(self, request: Request, closure: Closure) -> tuple[Effect, ...]:
        is_abandoned = request.payload.intent and closure.status is not Status.ANSWERED
        return (AbandonWork(),) if is_abandoned else ()

    def content(self, payload: Payload, say: Words) -> tuple[Block, ...]:
        return ()

    def controls(self, payload: Payload, draft: Draft, person: str | None, say: Words) -> Controls:
        if payload.has_widget:
            return widget_inputs.controls(payload, say)
        if payload.secret_fields:
            enter = Choice(_ENTER_SECRET, say("secrets.enter"), Style.PRIMARY)
            return Controls((Aside(say("secrets.never_in_chat")),), ((enter,),))
        if payload.fallback is None:
            return Controls((), ())
        ways_out = (Choice(code, say(f"clarifications.{it}")) for code, it in _ACTIONS.items())
        return Controls((), (tuple(ways_out),))

    def choose(
        self, payload: Payload, draft: Draft, code: str, say: Words
    ) -> Response | OpenPage | None:
        if payload.secret_fields and code == _ENTER_SECRET:
            return OpenPage()
        if payload.fallback is not None and code in _ACTIONS:
            return Response(action_id=_ACTIONS[code])
        return widget_inputs.choose(payload, code)


def schema_of(payload: Payload) -> Schema:
    return load_schema(payload.response_schema or {})


def _refuse_strays(schema: Schema, data: Mapping[str, Any]) -> None:
    """A secret under a misspelt name would be stored in the clear, and shown on the card."""
    if not schema.secret_fields or schema.form is None:
        return
    message = "A form with a secret takes only its own fields. Check the spelling."
    if strays := [DataFault((name,), message) for name in data if not schema.form.named(name)]:
        raise InvalidDataError(strays)


def _check_fallback_action(payload: Payload, response: Response) -> None:
    if payload.fallback is None:
        message = "This request has no fallback, so it needs an answer. Send data."
        raise InvalidResponseError(message, param="actionId")
    if response.data is not None:
        message = f"The gateway fills in the values of {response.action_id}. Send no data."
        raise InvalidResponseError(message, param="data")
