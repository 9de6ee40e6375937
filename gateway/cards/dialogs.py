"""A form as the fields of a dialog, and what comes back from them."""

from collections.abc import Mapping

from gateway.forms.entries import Entry, Values, entry_of, read_entries
from gateway.forms.fields import Field, FieldType, Form
from gateway.forms.schemas import Schema
from gateway.forms.showing import in_words
from gateway.model.errors import InvalidDataError
from gateway.ports.desk import MOST_PROMPT_CHOICES, PromptField, Shape

_SHAPES = {
    FieldType.TEXT: Shape.LINE,
    FieldType.LONG_TEXT: Shape.PARAGRAPH,
    FieldType.NUMBER: Shape.LINE,  # we read it, since a platform would guess at 1,200
    FieldType.BOOLEAN: Shape.ONE,
    FieldType.DATE: Shape.DATE,
    FieldType.ONE_OF: Shape.ONE,
    FieldType.SEVERAL_OF: Shape.SEVERAL,
}


def prompt_fields(form: Form) -> tuple[PromptField, ...]:
    return tuple(_prompt_field(key, field, form) for key, field in _keyed(form).items())


def values_from(schema: Schema, form: Form, entries: Mapping[str, Entry]) -> Values:
    """Raises `InvalidDataError`."""
    by_name = {field.name: entries[key] for key, field in _keyed(form).items() if key in entries}
    spelled = [field.name for field in form.fields if _is_spelled(field)]
    return read_entries(schema, form, by_name, spelled)


def errors_by_key(form: Form, error: InvalidDataError) -> tuple[dict[str, str], str]:
    """Each field's errors, and those that belong to no field."""
    keys = {field.name: key for key, field in _keyed(form).items()}
    by_key: dict[str, str] = {}
    for fault in error.faults:
        if fault.field in keys:
            by_key.setdefault(keys[fault.field], fault.message)
    return by_key, " ".join(str(fault) for fault in error.faults if fault.field not in keys)


def _keyed(form: Form) -> dict[str, Field]:
    return {f"f{position}": field for position, field in enumerate(form.fields)}


def _is_spelled(field: Field) -> bool:
    return len(field.options) > MOST_PROMPT_CHOICES


def _prompt_field(key: str, field: Field, form: Form) -> PromptField:
    shape, entry = _SHAPES[field.type], entry_of(field, form.defaults)
    choices = tuple(option.label for option in field.options)
    if _is_spelled(field):
        shape, choices = Shape.LINE, ()
        entry = (in_words(field, form.defaults[field.name]),) if entry else ()
    # What began as empty text may stay so.
    required = not field.may_be_blank and (not entry or bool(entry[0].strip()))
    return PromptField(key, field.label, shape, field.help, required, choices, entry)
