"""Inputs: a person fills in a form, and the asker gets `data` that fits its schema.

The form is plain, optional, secret or in a widget, and each of those has a class here.
"""

from dataclasses import dataclass

from gateway.core.kinds.base import (
    OPENS,
    Choice,
    Controls,
    Kind,
    OpenPage,
    button_labels,
    refuse_repeats,
)
from gateway.core.kinds.widgets import check_data, widget_page
from gateway.infra.forms.schemas import Schema, load_schema
from gateway.infra.forms.showing import value_lines
from gateway.infra.text.wording import Words
from gateway.model.brain import BEST_JUDGMENT, STOP_ASKING, TAKING_THE_FALLBACK
from gateway.model.cards import Aside, Block, Style
from gateway.model.errors import (
    DataFault,
    InvalidDataError,
    InvalidInputError,
    InvalidResponseError,
)
from gateway.model.payload import Action, Payload
from gateway.model.requests import Verb
from gateway.model.responses import Draft, Outcome, Response, Verdict
from gateway.model.risk import Risk

_FALLBACK_ACTIONS = {"best": BEST_JUDGMENT, "stop": STOP_ASKING}  # by their buttons' codes
_FALLBACK_LABELS = {BEST_JUDGMENT: "Use best judgment", STOP_ASKING: "Stop asking me"}

_ENTER_SECRET = "secret"
_UNKNOWN_FIELD = "A form with a secret takes only its own fields. Check the spelling."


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
        _check_actions(payload)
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

    def content(self, payload: Payload, say: Words) -> tuple[Block, ...]:
        return ()

    def controls(self, payload: Payload, draft: Draft, person: str | None, say: Words) -> Controls:
        return _form_of(payload).controls(say)

    def choose(
        self, payload: Payload, draft: Draft, code: str, say: Words
    ) -> Response | OpenPage | None:
        return _form_of(payload).choose(code)


def schema_of(payload: Payload) -> Schema:
    return load_schema(payload.response_schema or {})


def _check_actions(payload: Payload) -> None:
    actions = payload.actions or ()
    refuse_repeats((action.id for action in actions), "actions[{}].id")
    for position, action in enumerate(actions):
        if action.widget is None:
            message = "An input is answered with data, so each of its actions needs a widget."
            raise InvalidInputError(message, param=f"actions[{position}].widget")


@dataclass(frozen=True)
class _PlainForm:
    payload: Payload

    def read(self, response: Response) -> Outcome:
        if response.action_id in TAKING_THE_FALLBACK:
            message = "This request has no fallback, so it needs an answer. Send data."
            raise InvalidResponseError(message, param="actionId")
        if response.data is None or response.action_id is not None:
            message = "An input is answered with data alone, which must fit its responseSchema."
            raise InvalidResponseError(message, param="data")
        schema = schema_of(self.payload)
        schema.check(response.data)
        # A clarification's values are not for everyone who sees its outcome.
        lines = [] if self.payload.intent else value_lines(schema.form, response.data)
        verdict = Verdict.SUBMITTED
        return Outcome(verdict=verdict, label=verdict.in_words, quote="\n".join(lines) or None)

    def controls(self, say: Words) -> Controls:
        """The controls to add to those of the form itself, which `cards/forms.py` draws."""
        return Controls((), ())

    def choose(self, code: str) -> Response | OpenPage | None:
        return None


class _OptionalForm(_PlainForm):
    """A clarification with a fallback, which a person can take instead of answering."""

    def read(self, response: Response) -> Outcome:
        if response.action_id not in _FALLBACK_LABELS:
            return super().read(response)
        if response.data is not None:
            message = f"The gateway fills in the values of {response.action_id}. Send no data."
            raise InvalidResponseError(message, param="data")
        return Outcome(verdict=Verdict.SUBMITTED, label=_FALLBACK_LABELS[response.action_id])

    def controls(self, say: Words) -> Controls:
        choices = tuple(
            Choice(code, say(f"clarifications.{action}"))
            for code, action in _FALLBACK_ACTIONS.items()
        )
        return Controls((), (choices,))

    def choose(self, code: str) -> Response | None:
        return Response(action_id=_FALLBACK_ACTIONS[code]) if code in _FALLBACK_ACTIONS else None


class _SecretForm(_PlainForm):
    """A form with a secret, which is filled in only in the inbox."""

    def read(self, response: Response) -> Outcome:
        outcome = super().read(response)
        # A secret under a misspelt name would be stored in the clear, and shown on the card.
        form = schema_of(self.payload).form
        unknown = [name for name in response.data or {} if form is None or not form.named(name)]
        if unknown:
            raise InvalidDataError([DataFault((name,), _UNKNOWN_FIELD) for name in unknown])
        return outcome

    def controls(self, say: Words) -> Controls:
        enter = Choice(_ENTER_SECRET, say("secrets.enter"), Style.PRIMARY)
        return Controls((Aside(say("secrets.never_in_chat")),), ((enter,),))

    def choose(self, code: str) -> OpenPage | None:
        return OpenPage() if code == _ENTER_SECRET else None


class _WidgetForm(_PlainForm):
    """A form that is filled in on a widget's page."""

    def read(self, response: Response) -> Outcome:
        actions = {action.id: action for action in self._actions}
        if response.action_id not in actions:
            ids = ", ".join(actions)
            message = f"This input is answered with data and an actionId, one of: {ids}."
            raise InvalidResponseError(message, param="actionId", detail={"actions": list(actions)})
        action = actions[response.action_id]
        check_data(self.payload, action, response.data)
        return Outcome(verdict=Verdict.SUBMITTED, label=action.label)

    def controls(self, say: Words) -> Controls:
        labels = button_labels([action.label for action in self._actions])
        choices = tuple(
            Choice(f"a{position}", f"{OPENS} {labels[position]}", action.style)
            for position, action in enumerate(self._actions)
        )
        legend = say("card.picks", approves=False, denies=False, opens=True)
        return Controls((Aside(legend),), (choices,))

    def choose(self, code: str) -> OpenPage | None:
        for position in range(len(self._actions)):
            if code == f"a{position}":
                return widget_page(position)
        return None

    @property
    def _actions(self) -> tuple[Action, ...]:
        return self.payload.actions or ()


def _form_of(payload: Payload) -> _PlainForm:
    """At most one case holds, as any two are refused when a request opens or an intent loads."""
    if payload.has_widget:
        return _WidgetForm(payload)
    if payload.secret_fields:
        return _SecretForm(payload)
    if payload.fallback is not None:
        return _OptionalForm(payload)
    return _PlainForm(payload)
