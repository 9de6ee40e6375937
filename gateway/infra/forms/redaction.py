"""Keeping secrets out of schemas and values, without changing which answers a schema takes."""

import json
from collections.abc import Iterator
from typing import Any

from gateway.infra.forms.from_schema import with_passwords_write_only
from gateway.infra.forms.keywords import Json, holds_schemas, map_schemas
from gateway.infra.forms.schemas import load_schema
from gateway.infra.text.escaping import one_line, shorten
from gateway.infra.text.redaction import REDACTED, Redactor
from gateway.model.errors import InvalidInputError, InvalidResponseError
from gateway.model.payload import Editable
from gateway.model.responses import Response

# Rewriting one of these would change what the schema means.
_BINDING = ("enum", "const", "pattern")
_NAMING = ("required", "dependentRequired", "$ref")
_SUGGESTING = ("default", "examples")


def redact_schema(schema: Json, redactor: Redactor, param: str) -> Json:
    def redact(part: Any, name: str | None) -> Any:
        """`name` is that of the property which this part describes."""
        if not isinstance(part, dict):
            return part
        kept = {}
        for keyword, held in part.items():
            if holds_schemas(keyword):
                kept[keyword] = map_schemas(keyword, held, lambda it, own: redact(it, own or name))
            elif keyword in _BINDING and redactor.json(held) != held:
                message = f"{param} has what looks like a secret in its {keyword}. Take it out."
                raise InvalidInputError(message, param=param)
            elif keyword in _BINDING or keyword in _NAMING:
                kept[keyword] = held
            elif keyword not in _SUGGESTING:
                kept[keyword] = redactor.json(held)
            # A secret default is dropped, or someone would submit "[redacted]" as their answer.
            elif not _looks_secret(part, held, name, redactor):
                kept[keyword] = held
        return kept

    redacted: Json = redact(with_passwords_write_only(schema), None)
    _drop_suggested_secrets(redacted, param)
    return redacted


def redact_editable(editable: Editable, redactor: Redactor, has_call: bool) -> Editable:
    """The asker gets the values back and acts on them, so they are refused, never rewritten."""
    schema = redact_schema(editable.values_schema, redactor, "editable.schema")
    properties = schema.get("properties")
    for name, value in editable.values.items():
        part = properties.get(name) if isinstance(properties, dict) else None
        in_a_name = any(redactor.text(it) != it for it in _names_in({name: value}))
        described = part if isinstance(part, dict) else {}
        if in_a_name or _looks_secret(described, value, name, redactor):
            values = "call.arguments" if has_call else "editable.values"
            where = shorten(one_line(redactor.text(name)), 80)
            raise InvalidInputError(
                f"{values} has what looks like a secret in {where}, "
                "and a card shows every editable value. Take it out, or rename it if it is none.",
                param="editable" if has_call else values,
            )
    return editable.model_copy(update={"values_schema": schema})


def refuse_redacted_data(response: Response) -> None:
    """For a machine's response: the asker would act on "[redacted]" as if it were the value."""
    for name, value in (response.data or {}).items():
        if REDACTED in json.dumps(value):
            raise InvalidResponseError(
                f"data has what looks like a secret in {shorten(one_line(name), 80)}, and only a "
                "person may give one. Take it out, or have the field renamed if it is none.",
                param="data",
            )


def _drop_suggested_secrets(schema: Json, param: str) -> None:
    """A reference or an `anyOf` can put a default at a distance from its `writeOnly`."""
    for name in load_schema(schema, param).secret_fields:
        described = schema.get("properties", {}).get(name, {})
        for keyword in _SUGGESTING:
            described.pop(keyword, None)


def _names_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _names_in(item)


def _looks_secret(part: Json, value: Any, name: str | None, redactor: Redactor) -> bool:
    if part.get("writeOnly") is True:
        return True
    options = part.get("enum")
    if isinstance(options, list) and value in options:
        return False
    named = {name or "": value}
    return bool(redactor.json(named) != named)
