"""The one form model, which every surface draws in its own way, and comparing a form's values."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

LONGEST_LINE = 200


class SchemaError(ValueError):
    """The message goes on from the name of the field that holds the schema."""


class UnreadableError(ValueError):
    """The message asks the person again, and says what to write."""


class FieldType(StrEnum):
    TEXT = "text"
    LONG_TEXT = "long_text"
    NUMBER = "number"
    BOOLEAN = "boolean"
    DATE = "date"
    ONE_OF = "one_of"
    SEVERAL_OF = "several_of"


@dataclass(frozen=True, slots=True)
class Option:
    value: Any
    label: str


YES_OR_NO = (Option(True, "Yes"), Option(False, "No"))


@dataclass(frozen=True, slots=True)
class Format:
    name: str  # as a person would say it
    example: str


FORMATS = {
    "date-time": Format("a date and time", "2027-04-03T09:30:00Z"),
    "time": Format("a time of day", "09:30:00"),
    "duration": Format("a duration", "PT1H30M"),
    "email": Format("an email address", "name@example.org"),
    "hostname": Format("a host name", "www.example.org"),
    "ipv4": Format("an IPv4 address", "192.0.2.1"),
    "ipv6": Format("an IPv6 address", "2001:db8::1"),
    "uri": Format("a whole web address", "https://example.org/page"),
    "uuid": Format("a UUID", "123e4567-e89b-42d3-a456-426614174000"),
}


@dataclass(frozen=True, slots=True)
class Limits:
    """On a number, on the characters of a text, or on how many options are picked."""

    least: float | None = None
    most: float | None = None
    above: float | None = None
    below: float | None = None
    step: float | None = None
    whole: bool = False


@dataclass(frozen=True, slots=True)
class Field:
    name: str  # its key in `data`
    label: str  # one line
    type: FieldType
    help: str = ""
    required: bool = False  # its key must be in `data`
    nullable: bool = False
    options: tuple[Option, ...] = ()  # a boolean has them too
    secret: bool = False
    has_default: bool = False  # in its schema, so the asker fills it in if it is left out
    limits: Limits = Limits()
    format: str = ""  # as JSON Schema names it
    example: str = ""  # of a text that it takes

    @property
    def may_be_blank(self) -> bool:
        return not self.required or self.nullable or self.type is FieldType.SEVERAL_OF

    def with_room_for(self, value: Any) -> "Field":
        """A box of one line would drop a text's line breaks and outer spaces, or hide its end."""
        if self.type is not FieldType.TEXT or not isinstance(value, str):
            return self
        is_long = len(value) > LONGEST_LINE or "\n" in value or "\r" in value
        needs_room = is_long or value != value.strip()
        return replace(self, type=FieldType.LONG_TEXT) if needs_room else self


@dataclass(frozen=True, slots=True)
class Form:
    fields: tuple[Field, ...]
    defaults: Mapping[str, Any]  # what it holds before anyone has touched it

    def with_values_in_labels(self) -> "Form":
        """For what is approved, where no label may stand in for the value that is acted on."""
        fields = (
            field
            if field.type is FieldType.BOOLEAN
            else replace(field, options=tuple(map(_with_its_value, field.options)))
            for field in self.fields
        )
        return replace(self, fields=tuple(fields))

    def named(self, name: str) -> Field | None:
        return next((field for field in self.fields if field.name == name), None)


def _with_its_value(option: Option) -> Option:
    value = as_json(option.value)
    if option.label in (option.value, value):
        return option
    return replace(option, label=f"{option.label} = {value}")


def as_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def same(one: Any, other: Any) -> bool:
    return canonical(one) == canonical(other)


def checksum(value: Any) -> str:
    """Stands for a value in a button or a page, to tell later whether it is what was shown."""
    return hashlib.sha256(canonical(value).encode()).hexdigest()[:20]


def canonical(value: Any) -> str:
    """One spelling for all that are the same, whatever the order of their keys."""
    return json.dumps(_with_whole_numbers(value), sort_keys=True)


def _with_whole_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_whole_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
