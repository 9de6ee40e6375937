"""A form filled in all at once, in a page or a dialog.

An entry is what one control holds: its text, or the positions of the options that are picked.
"""

from collections.abc import Mapping
from typing import Any

from gateway.forms.complaints import REQUIRED
from gateway.forms.faults import UnreadableError
from gateway.forms.fields import Field, FieldType, Form
from gateway.forms.numbers import write_number
from gateway.forms.schemas import Schema
from gateway.forms.typed import picked, read_typed
from gateway.forms.values import same
from gateway.model.errors import DataFault, InvalidDataError

Entry = tuple[str, ...]
Values = dict[str, Any]


def entry_of(field: Field, values: Mapping[str, Any]) -> Entry:
    value = values.get(field.name)
    if value is None:
        return ()
    if field.options:
        return tuple(map(str, positions_of(field, value)))
    return (write_number(value) if isinstance(value, int | float) else str(value),)


def positions_of(field: Field, value: Any) -> list[int]:
    held = value if isinstance(value, list) else [value]
    return [
        position
        for position, option in enumerate(field.options)
        if any(option.value == each and same(option.value, each) for each in held)
    ]


def read_entries(schema: Schema, form: Form, entries: Mapping[str, Entry]) -> Values:
    """The checked `data`, from entries by field name. Raises `InvalidDataError`."""
    values = dict(form.defaults)
    faults = []
    for field in form.fields:
        entry = entries.get(field.name)
        # What was left alone stays exactly as it was, even if it would be ambiguous to type.
        if entry is None or (field.name in values and _is_untouched(field, entry, values)):
            continue
        try:
            values = _with_entry(form, field, entry, values)
        except UnreadableError as error:
            faults.append(DataFault((field.name,), str(error)))
    unread = {fault.field for fault in faults}
    faults += [fault for fault in schema.faults(values) if fault.field not in unread]
    if faults:
        raise InvalidDataError(faults)
    return in_order(form, values)


def left_blank(form: Form, field: Field, values: Mapping[str, Any]) -> Values:
    """Clearing a default is said outright where it can be, lest the asker apply it again."""
    if not field.may_be_blank:
        raise UnreadableError(REQUIRED)
    if field.required or field.name in form.defaults:
        if field.nullable:
            return {**values, field.name: None}
        if field.type is FieldType.SEVERAL_OF:
            return {**values, field.name: []}
    return {name: value for name, value in values.items() if name != field.name}


def in_order(form: Form, values: Mapping[str, Any]) -> Values:
    return {**{f.name: values[f.name] for f in form.fields if f.name in values}, **values}


def _is_untouched(field: Field, entry: Entry, values: Mapping[str, Any]) -> bool:
    return _tidied(entry) == _tidied(entry_of(field, values))


def _tidied(entry: Entry) -> set[str]:
    """Browsers and chat clients change line ends, and trim."""
    return {text.replace("\r\n", "\n").replace("\r", "\n").strip() for text in entry} - {""}


def _with_entry(form: Form, field: Field, entry: Entry, values: Values) -> Values:
    if not _tidied(entry):
        return left_blank(form, field, values)
    if not field.options:
        return {**values, field.name: entry[0] if field.secret else read_typed(field, entry[0])}
    offered = {str(position) for position in range(len(field.options))}
    takes_several = field.type is FieldType.SEVERAL_OF
    if not offered.issuperset(entry) or (len(entry) > 1 and not takes_several):
        raise UnreadableError("That is not one of the choices.")
    return {**values, field.name: picked(field, set(map(int, entry)))}
