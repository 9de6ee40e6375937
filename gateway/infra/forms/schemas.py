"""An asker's JSON Schema, checked once, and the answers that it takes."""

import json
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice
from typing import Any

import jsonschema_rs
import re2

from gateway.infra.forms.complaints import faults_in, plainest
from gateway.infra.forms.fields import Form, SchemaError, as_json
from gateway.infra.forms.from_schema import form_of, outline_of, read_only_in, secret_fields
from gateway.infra.forms.keywords import Json
from gateway.infra.forms.patterns import (
    LOOKAROUND_KEYWORD,
    MOST_COMPILED_BYTES,
    Lookaround,
    pattern_budget,
)
from gateway.infra.forms.schema_limits import (
    Expansion,
    checks_for_one_value,
    count_values,
    fewest_values,
)
from gateway.infra.text.escaping import one_line, shorten
from gateway.model.errors import DataFault, InvalidDataError, InvalidInputError

TOO_MUCH = DataFault((), "This answer is too large to check. Shorten it.")

_MOST_DATA_CHARACTERS = 100_000
_MOST_FAULTS = 100
# At worst every value of an answer meets its most checks, and every step of a schema's patterns
# meets every character. These keep either to a fraction of a second.
_MOST_CHECKS = 100_000
_MOST_PATTERN_WORK = 20_000_000
# The validator's error for each missing name holds a copy of the whole object.
_MOST_COPIED = 100_000_000

_CLOCK = r"(?:[01]\d|2[0-3]):[0-5]\d"
_TIME = re2.compile(rf"{_CLOCK}(?::(?:[0-5]\d|60)(?:\.\d+)?)?(?:[Zz]|[+-]{_CLOCK})?")
_DURATION = re2.compile(
    r"P(?:\d+W|(?:\d+Y)?(?:\d+M)?(?:\d+D)?(?:T(?:\d+H)?(?:\d+M)?(?:\d+(?:[.,]\d+)?S)?)?)"
)


class Schema:
    """`form` is None for a schema beyond the form model."""

    def __init__(self, raw: Json) -> None:
        expansion = Expansion(raw)
        self._size = expansion.size
        self._validator = _compile(expansion.schema)
        self._most_values = int(_MOST_CHECKS / checks_for_one_value(expansion.schema))
        self._expanded = expansion.schema
        if expansion.schema.get("type", "object") != "object":
            raise SchemaError('must have "type": "object", since `data` is one. Wrap it in one')
        self.has_secret = expansion.has_secret
        self.read_only = read_only_in(expansion.schema)
        form = form_of(expansion.schema)
        self.secret_fields = secret_fields(expansion.schema, form) if self.has_secret else ()
        self.form = form and self._without_unfit_examples(self._without_unfit_defaults(form))
        self.outline = outline_of(expansion.schema) or {}  # what a JSON editor starts with

    def starting_from(self, values: Json) -> "Schema":
        """The same schema, with a form for editing these values."""
        edited = copy(self)
        fields = self.form.fields if self.form else ()
        free = (field for field in fields if field.name not in self.read_only)
        roomy = tuple(field.with_room_for(values.get(field.name)) for field in free)
        edited.form = Form(roomy, values) if roomy else None
        edited.outline = values
        return edited

    def faults(self, data: Mapping[str, Any]) -> list[DataFault]:
        if self._is_too_much(data):
            return [TOO_MUCH]
        with pattern_budget(_MOST_PATTERN_WORK) as budget:
            errors = self._validator.iter_errors(data)
            faults = list(islice(chain.from_iterable(map(faults_in, errors)), _MOST_FAULTS))
        return [TOO_MUCH] if budget.ran_out else plainest(faults)

    def check(self, data: Mapping[str, Any]) -> None:
        if faults := self.faults(data):
            raise InvalidDataError(faults)

    def check_answerable(self) -> None:
        """Checked when it is asked, so that nobody fills in a form that can only be refused."""
        if fewest_values(self._expanded) > self._most_values:
            raise InvalidInputError(
                f"responseSchema requires more values than the {self._most_values:,} that can be "
                "checked against a schema of its size. Require fewer, or split the form.",
                param="responseSchema",
            )

    def _is_too_much(self, data: Mapping[str, Any]) -> bool:
        characters = len(as_json(data))
        return (
            characters > _MOST_DATA_CHARACTERS
            or characters * self._size.pattern_steps > _MOST_PATTERN_WORK
            or characters * self._size.required_names > _MOST_COPIED
            or count_values(data) > self._most_values
        )

    def _without_unfit_defaults(self, form: Form) -> Form:
        unfit = {fault.field for fault in self.faults(form.defaults)}
        kept = {name: value for name, value in form.defaults.items() if name not in unfit}
        return replace(form, defaults=kept)

    def _without_unfit_examples(self, form: Form) -> Form:
        examples = {field.name: field.example for field in form.fields if field.example}
        faults = self.faults(examples) if examples else []
        unfit = set(examples) if TOO_MUCH in faults else {fault.field for fault in faults}
        fields = (replace(it, example="") if it.name in unfit else it for it in form.fields)
        return replace(form, fields=tuple(fields))


def load_schema(raw: Json, param: str = "responseSchema") -> Schema:
    """Raises `InvalidInputError`, which a stored schema never does."""
    try:
        return _loaded(json.dumps(raw))
    except SchemaError as fault:
        raise InvalidInputError(f"{param} {fault}.", param=param) from None


@lru_cache(maxsize=32)
def _loaded(text: str) -> Schema:
    return Schema(json.loads(text))


def _compile(schema: Json) -> jsonschema_rs.Validator:
    try:
        return jsonschema_rs.validator_for(
            schema,
            offline=True,
            pattern_options=jsonschema_rs.RegexOptions(size_limit=MOST_COMPILED_BYTES),
            keywords={LOOKAROUND_KEYWORD: Lookaround},
            formats={"time": _is_time, "duration": _is_duration},
            validate_formats=True,
            mask="The value",
        )
    except jsonschema_rs.ValidationError as error:
        where = shorten(one_line("/".join(map(str, error.instance_path))), 100) or "its top"
        why = shorten(one_line(error.message), 150)
        if error.kind.as_dict().get("format") == "regex":
            why = "The pattern is malformed, too large, or has a back-reference"
        raise SchemaError(f"is not a valid JSON Schema, at {where}. {why}") from None
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        why = shorten(one_line(str(error)), 150)
        raise SchemaError(f"is not a valid JSON Schema. {why}") from None


def _is_time(text: str) -> bool:
    """With or without seconds and an offset."""
    return _TIME.fullmatch(text) is not None


def _is_duration(text: str) -> bool:
    """It may skip a unit, and have a fraction of a second."""
    return _DURATION.fullmatch(text) is not None and not text.endswith(("P", "T"))
