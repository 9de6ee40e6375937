"""The answer that an asker wants applied if nobody gives one in time."""

from gateway.forms.redaction import refuse_redacted_data
from gateway.model.asks import Ask
from gateway.model.errors import InvalidInputError, InvalidResponseError
from gateway.model.payload import Payload
from gateway.model.responses import Verdict
from gateway.rules.verdicts import read_response


def check_default(ask: Ask, payload: Payload, human_only: bool) -> None:
    if (ask.on_timeout == "default") != (ask.default_response is not None):
        message = 'onTimeout: "default" and defaultResponse go together. Give both or neither.'
        raise InvalidInputError(message, param="defaultResponse")
    if ask.default_response is None:
        return
    try:
        refuse_redacted_data(ask.default_response)
        outcome = read_response(ask.kind, payload, ask.default_response)
    except InvalidResponseError as error:
        message = f"defaultResponse does not fit this request. {error.message}"
        raise InvalidInputError(message, param="defaultResponse") from None
    if human_only and outcome.verdict is not Verdict.DENIED:
        message = "Only a person can decide this request, so it may default only to a denial."
        raise InvalidInputError(message, param="defaultResponse")
