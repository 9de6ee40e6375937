"""Taking secrets out of what an asker sent, before any of it is stored."""

from collections.abc import Callable
from typing import Any

from pydantic.alias_generators import to_camel

from gateway.core.kinds.sign_in import refuse_secrets_in
from gateway.core.logic.ask_fields import ASK_FIELDS, Holds
from gateway.infra.forms.fields import canonical, same
from gateway.infra.forms.redaction import redact_editable, redact_schema
from gateway.infra.text.redaction import REDACTED, Redactor
from gateway.model.asks import Ask
from gateway.model.errors import InvalidInputError
from gateway.model.payload import Call, Editable

# Digests a purpose and a text. It is keyed, as a short secret could be guessed from a plain hash.
KeyedDigest = Callable[[str, str], str]


def redact_ask(ask: Ask, redactor: Redactor) -> tuple[Ask, int]:
    """The ask, and how many characters of its operation, call and widgets are now hidden."""
    fields = ask.model_dump(mode="json", by_alias=False, exclude_unset=True)
    for name, value in fields.items():
        if ASK_FIELDS[name].holds is Holds.TEXT:
            fields[name] = redactor.json(value)
    if schema := ask.response_schema:
        fields["response_schema"] = redact_schema(schema, redactor, "responseSchema")
    if ask.url:
        refuse_secrets_in(ask.url, redactor)
    if editable := _editable_of(ask):
        fields["editable"] = redact_editable(editable, redactor, ask.call is not None)
    hidden = _redact_what_is_approved(ask, fields, redactor)
    redactor.refuse_known(
        {to_camel(it): fields[it] for it in fields if ASK_FIELDS[it].holds is not Holds.SETTING}
    )
    return Ask.from_stored(fields), hidden


def call_digest(call: Call, digest: KeyedDigest) -> str:
    return digest("call", canonical([call.name, call.arguments]))


def _editable_of(ask: Ask) -> Editable | None:
    """Beside a call, the values that may be edited are its arguments."""
    editable = ask.editable
    if editable is None:
        return None
    has_values = "values" in editable.model_fields_set
    if ask.call is None:
        if not has_values:
            message = "editable.values is required, unless there is a call."
            raise InvalidInputError(message, param="editable.values")
        return editable
    if has_values and not same(editable.values, ask.call.arguments):
        message = "Beside a call, editable edits its arguments. Leave out editable.values."
        raise InvalidInputError(message, param="editable.values")
    return editable.model_copy(update={"values": ask.call.arguments})


def _redact_what_is_approved(ask: Ask, fields: dict[str, Any], redactor: Redactor) -> int:
    for name, sent in ask.model_dump(mode="json", include={"operation", "call", "actions"}).items():
        redactor.refuse_to_hide_a_command(sent, name)
    hidden = 0
    if ask.operation:
        fields["operation"], hidden = redactor.measure(ask.operation)
    redaction = _CallRedaction(redactor)
    if ask.call:
        fields["call"]["name"] = redaction.text(ask.call.name)
        if not ask.editable:  # editable arguments were already checked for secrets
            fields["call"]["arguments"] = redaction.members(ask.call.arguments)
    for position, action in enumerate(ask.actions or ()):
        if action.widget:
            fields["actions"][position]["widget"]["input"] = redaction.members(action.widget.input)
    return hidden + redaction.hidden


class _CallRedaction:
    """Takes the secrets out of a call, the names in it included, and counts what it hides."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self.hidden = 0

    def text(self, text: str, name: str = "") -> str:
        kept, hidden = self._redactor.measure(text, name)
        self.hidden += hidden
        return kept

    def members(self, members: dict[str, Any]) -> dict[str, Any]:
        kept: dict[str, Any] = {}
        for position, (name, value) in enumerate(members.items(), 1):
            shown = self.text(name)
            # Two names may redact to the same text, and neither value may vanish.
            while shown != name and (shown in kept or shown in members):
                shown = f"{shown} ({position})"
            kept[shown] = self._value(name, value)
        return kept

    def _value(self, name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return self.members(value)
        if isinstance(value, list):
            return [self._value(name, item) for item in value]
        if isinstance(value, str):
            return self.text(value, name)
        if self._redactor.json(value, name) == value:
            return value
        self.hidden += len(str(value))
        return REDACTED
