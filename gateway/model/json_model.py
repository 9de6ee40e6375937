"""The base of every JSON shape, and the kinds of text that they hold."""

import operator
import unicodedata
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainSerializer, ValidationInfo
from pydantic.alias_generators import to_camel
from pydantic_core import from_json

# Limits apply only to input. What is stored always loads, even if redaction made it longer.
_STORED = {"stored": True}

_INVISIBLE_CATEGORIES = frozenset({"Cc", "Cf", "Mn", "Zl", "Zp", "Zs"})
_FILLERS = "\u115f\u1160\u2800\u3164\uffa0"  # classed as letters or symbols, but blank

LONGEST_REMARK = 10_000
LONGEST_TEXT = 100_000


class JsonModel(BaseModel):
    """Written in camelCase, and read in camelCase or snake_case."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        extra="forbid",
        frozen=True,
    )

    @classmethod
    def from_stored(cls, stored: str | dict[str, Any]) -> Self:
        if isinstance(stored, str) and len(stored) < LONGEST_TEXT:
            return cls.model_validate_json(stored, context=_STORED)
        # Given a huge text, pydantic would first build a tree of its own, holding the GIL.
        fields = from_json(stored) if isinstance(stored, str) else stored
        return cls.model_validate(fields, context=_STORED)

    def __reduce__(self) -> tuple[Any, ...]:
        """It goes to another process as JSON, which is several times as quick for many values."""
        return self.from_stored, (self.model_dump_json(exclude_unset=True),)

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


def is_stored(info: ValidationInfo) -> bool:
    return info.context is _STORED


def text_limit(most: int, *, blank: bool = False, one_line: bool = False) -> AfterValidator:
    def check(text: str, info: ValidationInfo) -> str:
        if is_stored(info):
            return text
        if len(text) > most:
            raise ValueError(f"has {len(text):,} characters, and the limit is {most:,}")
        if not blank and is_blank(text):
            raise ValueError("must not be blank")
        if one_line and any(unicodedata.category(char) == "Cc" for char in text):
            raise ValueError("must be one line, with no control characters")
        return text

    return AfterValidator(check)


def item_limit(most: int | None, *, least: int | None = None) -> Any:
    """Checking stops at the first bad item: a fault for each of a huge list takes seconds."""
    return Field(min_length=least, max_length=most, fail_fast=True)


def iso(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def is_blank(text: str) -> bool:
    return all(map(_is_invisible, text))


def _is_invisible(char: str) -> bool:
    return unicodedata.category(char) in _INVISIBLE_CATEGORIES or char in _FILLERS


# Not a Python function, as it is called for each optional field of each shape that is written.
_is_none = partial(operator.is_, None)

_T = TypeVar("_T")

# Left out of the JSON when it has no value.
Maybe = Annotated[_T | None, Field(exclude_if=_is_none)]
Time = Annotated[datetime, PlainSerializer(iso, return_type=str)]

Name = Annotated[str, text_limit(200, one_line=True), Field(description="At most 200 characters.")]
Title = Annotated[str, text_limit(300), Field(description="At most 300 characters.")]
Label = Annotated[str, text_limit(500), Field(description="At most 500 characters.")]
Remark = Annotated[
    str, text_limit(LONGEST_REMARK, blank=True), Field(description="At most 10,000 characters.")
]
LongText = Annotated[
    str, text_limit(LONGEST_TEXT, blank=True), Field(description="At most 100,000 characters.")
]
