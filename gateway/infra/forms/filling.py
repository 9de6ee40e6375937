"""Filling in a form: all at once in a page or a dialog, or a field at a time on a card.

An entry is what one control holds: its text, or the positions of the options that are picked.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from gateway.infra.forms.complaints import REQUIRED, for_a_person
from gateway.infra.forms.fields import Field, FieldType, Form, UnreadableError, same
from gateway.infra.forms.parsing import picked, read_typed, write_number
from gateway.infra.forms.schemas import TOO_MUCH, Schema
from gateway.model.errors import DataFault, InvalidDataError
from gateway.model.responses import Filling

Entry = tuple[str, ...]
Values = dict[str, Any]

_AS_A_BROWSER_SENDS = str.maketrans({"\r": "\n", "\0": "\N{REPLACEMENT CHARACTER}"})


@dataclass(frozen=True, slots=True)
class FormProgress:
    """A form that is being filled in on a card, a field at a time.

    Each step names its field, so a double tap gives the same field the same value. A step
    that cannot be taken raises `UnreadableError`.
    """

    schema: Schema
    form: Form
    filling: Filling

    @classmethod
    def begin(
        cls, schema: Schema, form: Form, checksum: str, *, at_the_end: bool
    ) -> "FormProgress":
        at = len(form.fields) if at_the_end else 0
        return cls(
            schema, form, Filling(checksum=checksum, values=dict(form.defaults), at=at, reached=at)
        )

    @property
    def field(self) -> Field | None:
        """The field that is being asked for. None during the final review."""
        fields, at = self.form.fields, self.filling.at
        return fields[at] if at < len(fields) else None

    @property
    def values(self) -> Values:
        return in_order(self.form, self.filling.values)

    @property
    def has_seen_all(self) -> bool:
        return self.filling.reached == len(self.form.fields)

    def enter(self, at: int, entry: Entry, *, spelled: bool = False) -> Filling:
        field = self.form.fields[at]
        return self._advance(at, _with_entry(self.form, field, entry, self.values, spelled=spelled))

    def keep(self, at: int) -> Filling:
        field = self.form.fields[at]
        if entry_of(field, self.values):
            return self._advance(at, self.values)
        return self.enter(at, ())

    def tick(self, at: int, option: int) -> Filling:
        field = self.form.fields[at]
        ticked = set(positions_of(field, self.values.get(field.name))) ^ {option}
        values = {**self.values, field.name: picked(field, ticked)}
        return self.filling.model_copy(update={"values": values, "at": at})

    def go_to(self, at: int) -> Filling:
        return self.filling.model_copy(update={"at": at})

    def back_from(self, at: int) -> Filling:
        return self.go_to(len(self.form.fields) if self.has_seen_all else max(at - 1, 0))

    def _advance(self, at: int, values: Values) -> Filling:
        field = self.form.fields[at]
        for fault in self.schema.faults(values):
            if fault.field == field.name or fault is TOO_MUCH:
                raise UnreadableError(for_a_person(field, fault.message))
        following = len(self.form.fields) if self.has_seen_all else at + 1
        reached = max(following, self.filling.reached)
        return Filling(checksum=self.filling.checksum, values=values, at=following, reached=reached)


def read_entries(
    schema: Schema,
    form: Form,
    entries: Mapping[str, Entry],
    spelled: Collection[str] = (),
    *,
    from_chat: bool = True,
) -> Values:
    """The checked `data`, from entries by field name. Raises `InvalidDataError`."""
    values = dict(form.defaults)
    faults = []
    for field in (field for field in form.fields if field.name in entries):
        entry = entries[field.name]
        try:
            values = _with_entry(
                form, field, entry, values, spelled=field.name in spelled, from_chat=from_chat
            )
        except UnreadableError as error:
            faults.append(DataFault((field.name,), str(error)))
    unread = {fault.field for fault in faults}
    faults += [
        DataFault(fault.path, for_a_person(form.named(fault.field or ""), fault.message))
        for fault in schema.faults(values)
        if fault.field not in unread
    ]
    if faults:
        raise InvalidDataError(faults)
    return in_order(form, values)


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


def in_order(form: Form, values: Mapping[str, Any]) -> Values:
    return {**{f.name: values[f.name] for f in form.fields if f.name in values}, **values}


def _with_entry(
    form: Form, field: Field, entry: Entry, values: Values, *, spelled: bool, from_chat: bool = True
) -> Values:
    """`spelled`: the entry names its options in words, not by position."""
    by_position = bool(field.options and not (spelled and entry))
    comparable = field.name in form.defaults and (by_position or not field.options)
    # A chat client may trim a text by itself. In a browser, only the person changes an indent.
    tidy = _tidied if from_chat or field.type is not FieldType.LONG_TEXT else _as_posted
    # What was left alone stays exactly as it was, even if it would be ambiguous to type.
    if comparable and tidy(entry) == tidy(entry_of(field, form.defaults)):
        return {**values, field.name: form.defaults[field.name]}
    if not _tidied(entry):
        return _left_blank(form, field, values)
    if by_position:
        return {**values, field.name: _read_positions(field, entry)}
    value = entry[0] if field.secret else read_typed(field, entry[0])
    return {**values, field.name: _with_line_ends_of(form.defaults.get(field.name), value)}


def _with_line_ends_of(original: Any, edited: Any) -> Any:
    """No text box shows or keeps CRLF, so editing one line would rewrite the end of every other."""
    if not (isinstance(original, str) and isinstance(edited, str)):
        return edited
    has_only_crlf = original.count("\r\n") == original.count("\n") > 0
    return edited.replace("\r\n", "\n").replace("\n", "\r\n") if has_only_crlf else edited


def _left_blank(form: Form, field: Field, values: Values) -> Values:
    """A cleared default is sent as an empty value or refused, or the asker would apply it again."""
    if not field.may_be_blank:
        raise UnreadableError(REQUIRED)
    if field.required or field.name in form.defaults:
        if field.nullable:
            return {**values, field.name: None}
        if field.type is FieldType.SEVERAL_OF:
            return {**values, field.name: []}
    if field.has_default and field.name in form.defaults:
        if field.type not in (FieldType.TEXT, FieldType.LONG_TEXT):
            raise UnreadableError(
                "If this is blank, the asker would use its default. Give a value."
            )
        return {**values, field.name: ""}
    return {name: value for name, value in values.items() if name != field.name}


def _tidied(entry: Entry) -> set[str]:
    return {text.strip() for text in _as_posted(entry)} - {""}


def _as_posted(entry: Entry) -> set[str]:
    """Without what a browser changes by itself."""
    return {text.replace("\r\n", "\n").translate(_AS_A_BROWSER_SENDS) for text in entry} - {""}


def _read_positions(field: Field, entry: Entry) -> Any:
    offered = {str(position) for position in range(len(field.options))}
    takes_several = field.type is FieldType.SEVERAL_OF
    if not offered.issuperset(entry) or (len(entry) > 1 and not takes_several):
        raise UnreadableError("That is not one of the choices.")
    return picked(field, set(map(int, entry)))
