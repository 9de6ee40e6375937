"""An input that is its schema's form, and no more."""

from dataclasses import dataclass

from gateway.forms.schemas import Schema, load_schema
from gateway.forms.showing import value_lines
from gateway.kinds.base import Controls, OpenPage
from gateway.model.errors import InvalidResponseError
from gateway.model.intents import TAKING_THE_FALLBACK
from gateway.model.payload import Payload
from gateway.model.responses import Outcome, Response, Verdict
from gateway.text.wording import Words


def schema_of(payload: Payload) -> Schema:
    return load_schema(payload.response_schema or {})


@dataclass(frozen=True)
class PlainForm:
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
        """Beside those of the form itself, which `cards/forms.py` draws."""
        return Controls((), ())

    def choose(self, code: str) -> Response | OpenPage | None:
        return None
