"""Web forms: what a browser posted, the controls for a schema, and the data typed into them."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from urllib.parse import parse_qsl

from fastapi import Request
from pydantic_core import from_json

from gateway.core.http.bodies import check_nesting, read_bytes
from gateway.core.logic.edits import RequestForm
from gateway.infra.forms.fields import Field, as_json
from gateway.infra.forms.filling import Entry, Values, entry_of, read_entries
from gateway.infra.forms.schemas import Schema
from gateway.infra.text.escaping import shorten
from gateway.model.errors import (
    DataFault,
    InvalidDataError,
    InvalidInputError,
    InvalidResponseError,
    SaysoError,
    ValuesChangedError,
)
from gateway.model.json_model import LONGEST_REMARK

_MOST_FIELDS = 1000
# The names of the fields, beside those of a schema, that have a place for an error.
_WITH_AN_ERROR_PLACE = re.compile(r"note|why|to|capabilities|q\d+(-text)?|item\d+(-note)?")

EDITOR = "data"  # the name of the JSON editor's text box


@dataclass(frozen=True, slots=True)
class Form:
    """The fields that a browser posted."""

    fields: tuple[tuple[str, str], ...] = ()

    def all(self, name: str) -> list[str]:
        return [value for field, value in self.fields if field == name]

    def text(self, name: str) -> str:
        """The text as it was typed. A browser sends every line break as CRLF."""
        return next(iter(self.all(name)), "").replace("\r\n", "\n")

    def filled(self, name: str) -> str | None:
        text = self.text(name)
        return text if text.strip() else None

    def limited(self, name: str, what: str, most: int = LONGEST_REMARK) -> str | None:
        """`filled`, with an error for the page to show at that box. `what` is such as "note"."""
        text = self.filled(name)
        if text and len(text) > most:
            raise InvalidResponseError(
                f"Your {what} has {len(text):,} characters, and the limit is {most:,}. Shorten it.",
                param=name,
            )
        return text


@dataclass(frozen=True, slots=True)
class Control:
    name: str  # by position, since a browser could alter a property's own name
    field: Field
    entry: Entry
    start: Entry  # before anything was typed
    errors: list[str]

    @property
    def text(self) -> str:
        return next(iter(self.entry), "")


@dataclass(frozen=True, slots=True)
class WebForm:
    """Draw it with the macro in `request/form.html`. With no controls it is a JSON editor."""

    controls: list[Control]
    json: str
    json_start: str  # before anything was typed
    errors: list[str]  # those that belong to no control


async def read_form(request: Request) -> Form:
    body = (await read_bytes(request)).decode(errors="replace")
    try:
        return Form(tuple(parse_qsl(body, max_num_fields=_MOST_FIELDS)))
    except ValueError:
        raise InvalidInputError(f"A form may have at most {_MOST_FIELDS:,} fields.") from None


def web_form(schema: Schema, typed: Form, error: SaysoError | None = None) -> WebForm:
    """After a failed post, it holds what was typed, except for a secret."""
    faults = error.faults if isinstance(error, InvalidDataError) else ()
    # The request's page posts only its note when it opens a widget's page.
    was_posted = any(name != "note" for name, _ in typed.fields)
    form = schema.form
    if form is None:
        start = as_json(schema.outline, indent=2)
        text = typed.text(EDITOR) if was_posted else start
        return WebForm([], text, start, [str(fault) for fault in faults])
    entries = {**_entries(schema, typed), **dict.fromkeys(schema.secret_fields, ())}
    controls = [
        Control(
            control_name(position),
            field,
            entries[field.name] if was_posted else entry_of(field, form.defaults),
            entry_of(field, form.defaults),
            [fault.message for fault in faults if fault.field == field.name],
        )
        for position, field in enumerate(form.fields)
    ]
    others = [str(fault) for fault in faults if fault.field not in entries]
    return WebForm(controls, "", "", others)


def edit_form(request_form: RequestForm, typed: Form, error: SaysoError | None) -> WebForm:
    """What was typed over outdated values is dropped, as it would undo someone's edit unseen."""
    kept = typed if _is_current(request_form, typed) else Form()
    return web_form(request_form.schema, kept, error)


def data_from(schema: Schema, typed: Form) -> Values:
    """Raises `InvalidDataError`."""
    if schema.form:
        return read_entries(schema, schema.form, _entries(schema, typed), from_chat=False)
    data = parse_json(typed.text(EDITOR))
    schema.check(data)
    return data


def approved_data(request_form: RequestForm, typed: Form) -> dict[str, Any] | None:
    if not _is_current(request_form, typed):
        raise ValuesChangedError(
            "Someone has edited the values meanwhile, so nothing was approved. Look at them again."
        )
    return request_form.response(data_from(request_form.schema, typed)).data


def names_a_field(error: SaysoError) -> bool:
    """Such an error is shown at its field, and not at the top of the page."""
    return _WITH_AN_ERROR_PLACE.fullmatch(error.param or "") is not None


def control_name(position: int) -> str:
    return f"f{position}"


def parse_json(text: str) -> Values:
    try:
        data: Any = from_json(text, allow_inf_nan=False)
        check_nesting(data, "This", depth=2)
    except ValueError as fault:
        raise InvalidDataError([DataFault((), f"This is not valid JSON: {fault}.")]) from None
    except InvalidInputError as fault:
        raise InvalidDataError([DataFault((), fault.message)]) from None
    if not isinstance(data, dict):
        raise InvalidDataError([DataFault((), "This must be a JSON object, in braces.")])
    # Parsing would silently round a long number, and drop a repeated key.
    json.loads(text, parse_float=_refuse_rounding, object_pairs_hook=_refuse_repeats)
    return data


def _entries(schema: Schema, typed: Form) -> Mapping[str, Entry]:
    fields = schema.form.fields if schema.form else ()
    return {
        field.name: tuple(text.replace("\r\n", "\n") for text in typed.all(control_name(position)))
        for position, field in enumerate(fields)
    }


def _is_current(request_form: RequestForm, typed: Form) -> bool:
    return typed.text("seal") == request_form.checksum


def _refuse_rounding(typed: str) -> None:
    nearest = float(typed)
    if Decimal(repr(nearest)) != Decimal(typed):
        message = f"{shorten(typed, 40)} has too many digits to be kept exactly."
        raise InvalidDataError([DataFault((), message)])


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> None:
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            message = f"{as_json(shorten(name, 40))} is given twice in one object. Keep one."
            raise InvalidDataError([DataFault((), message)])
