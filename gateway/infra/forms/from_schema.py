"""The form that a schema describes, if the model can hold it, and which fields are secrets."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

from gateway.infra.forms.examples import example_for
from gateway.infra.forms.fields import (
    LONGEST_LINE,
    YES_OR_NO,
    Field,
    FieldType,
    Form,
    Limits,
    Option,
    SchemaError,
    as_json,
)
from gateway.infra.forms.keywords import Json, holds_schemas, map_schemas
from gateway.infra.forms.schema_limits import Expansion
from gateway.infra.text.escaping import one_line, prose, shorten

_MOST_FIELDS = 30
_LONGEST_LABEL = 150
_LONG_FORMATS = ("textarea", "multiline")
# With one of these, which fields there are depends on the answer.
_BRANCHING = ("allOf", "anyOf", "oneOf", "if", "dependentSchemas")
# How pydantic writes a Decimal and a ByteSize. The first of the two is asked for.
_NUMBER_OR_TEXT = (["number", "string"], ["string", "integer"])
_WORD_BREAK = re.compile(r"[_\s]+|(?<=[a-z])(?=[A-Z][a-z])")
_TEXTS = (FieldType.TEXT, FieldType.LONG_TEXT)
# zod gives every integer these bounds, which would tell a person nothing.
_NO_REAL_LIMIT = 2**53 - 1


def form_of(schema: Json) -> Form | None:
    """The schema is valid, and has no references."""
    properties, required = schema.get("properties", {}), schema.get("required", ())
    if not 0 < len(properties) <= _MOST_FIELDS or any(key in schema for key in _BRANCHING):
        return None
    if any(name not in properties for name in required):
        return None
    fields, defaults = [], {}
    for name, described in properties.items():
        plain, nullable = _unwrapped(described)
        field = _field(name, plain, name in required, nullable)
        if field is None:
            return None
        fields.append(field.with_room_for(plain.get("default")))
        if plain.get("default") is not None and not field.secret:
            defaults[name] = plain["default"]
    return Form(_with_distinct_labels(fields), defaults)


def read_only_in(schema: Json) -> tuple[str, ...]:
    properties = schema.get("properties", {}).items()
    return tuple(name for name, it in properties if _unwrapped(it)[0].get("readOnly") is True)


def outline_of(schema: Any) -> Any:
    """The shape of an answer, with its defaults, and null where a value must be given."""
    plain, _ = _unwrapped(schema)
    if "default" in plain:
        return plain["default"]
    if plain.get("type") == "array":
        return [outline_of(plain["items"])] if "items" in plain else []
    if plain.get("type") == "object" or "properties" in plain:
        return {name: outline_of(inner) for name, inner in plain.get("properties", {}).items()}
    return None


def with_passwords_write_only(schema: Any) -> Any:
    """`format: password` asks for a secret too. A stored schema always says `writeOnly`."""
    if not isinstance(schema, dict):
        return schema
    marked = dict(schema)
    for keyword in filter(holds_schemas, schema):
        marked[keyword] = map_schemas(
            keyword, schema[keyword], lambda inner, _: with_passwords_write_only(inner)
        )
    return {**marked, "writeOnly": True} if schema.get("format") == "password" else marked


def secret_fields(expanded: Json, form: Form | None) -> tuple[str, ...]:
    """The names of the secrets of a schema that has `writeOnly` somewhere in it."""
    if form is None:
        raise SchemaError(
            "has a secret (writeOnly or format: password), but is too complex for a form, "
            "and a JSON editor masks nothing. Ask for a secret in a flat object of plain properties"
        )
    names = tuple(it.name for it in form.fields if it.secret and it.type in _TEXTS)
    others = {name: held for name, held in expanded["properties"].items() if name not in names}
    if not names or Expansion({**expanded, "properties": others}).has_secret:
        raise SchemaError(
            "has a secret (writeOnly or format: password) where a form cannot mask it. "
            "Put it only on top-level string properties that have no enum or date format"
        )
    return names


def _unwrapped(schema: Any) -> tuple[Json, bool]:
    """The schema without its ways of saying "or null", and whether it had one."""
    if not isinstance(schema, dict):
        return {}, False
    if isinstance(types := schema.get("type"), list):
        others = [name for name in types if name != "null"]
        return {**schema, "type": others[0] if len(others) == 1 else None}, "null" in types
    for keyword in ("anyOf", "oneOf", "allOf"):
        branches = schema.get(keyword, ())
        kept = [branch for branch in branches if _type_of(branch) != "null"]
        nullable = len(kept) < len(branches)
        if keyword == "anyOf" and [_type_of(branch) for branch in kept] in _NUMBER_OR_TEXT:
            del kept[1]
        beside = {key: held for key, held in schema.items() if key != keyword}
        if len(kept) == 1 and (keyword == "allOf" or not _is_a_plain_constant(kept[0])):
            inner, inner_nullable = _unwrapped(kept[0])
            return {**inner, **beside}, nullable or inner_nullable
        if kept:
            return {**beside, keyword: kept}, nullable
    return schema, None in schema.get("enum", ())


def _type_of(schema: Any) -> Any:
    return schema.get("type") if isinstance(schema, dict) else None


def _field(name: str, schema: Json, required: bool, nullable: bool) -> Field | None:
    field_type, options = _type_and_options(schema)
    if field_type is None:
        return None
    is_secret = schema.get("writeOnly") is True
    return Field(
        name=name,
        label=_label(schema.get("title", "")) or _label(_in_words(name)) or as_json(name),
        type=field_type,
        help=prose(schema.get("description", "")).strip(),
        required=required,
        nullable=nullable,
        options=options,
        has_default=schema.get("default") is not None,
        secret=is_secret,
        limits=_limits(field_type, schema),
        format=schema.get("format", ""),
        example=example_for(schema) if field_type in _TEXTS and not is_secret else "",
    )


def _limits(field_type: FieldType, schema: Json) -> Limits:
    def limit(keyword: str) -> float | None:
        given = schema.get(keyword)
        is_a_number = isinstance(given, int | float) and not isinstance(given, bool)
        return schema[keyword] if is_a_number and abs(schema[keyword]) < _NO_REAL_LIMIT else None

    if field_type in _TEXTS:
        shortest = limit("minLength") or 0
        return Limits(shortest if shortest > 1 else None, limit("maxLength"))
    if field_type is FieldType.SEVERAL_OF:
        return Limits(limit("minItems") or None, limit("maxItems"))
    if field_type is not FieldType.NUMBER:
        return Limits()
    least, above = limit("minimum"), limit("exclusiveMinimum")
    most, below = limit("maximum"), limit("exclusiveMaximum")
    # In draft 4 these two keywords are flags on the other two.
    if schema.get("exclusiveMinimum") is True:
        least, above = None, least
    if schema.get("exclusiveMaximum") is True:
        most, below = None, most
    return Limits(least, most, above, below, limit("multipleOf"), schema["type"] == "integer")


def _type_and_options(schema: Json) -> tuple[FieldType | None, tuple[Option, ...]]:
    if options := _options(schema):
        return FieldType.ONE_OF, options
    match schema.get("type"):
        case "boolean":
            return FieldType.BOOLEAN, YES_OR_NO
        case "number" | "integer":
            return FieldType.NUMBER, ()
        case "string" if schema.get("format") == "date":
            return FieldType.DATE, ()
        case "string":
            is_long = schema.get("maxLength", 0) > LONGEST_LINE
            is_long = is_long or schema.get("format") in _LONG_FORMATS
            return FieldType.LONG_TEXT if is_long else FieldType.TEXT, ()
        case "array" if options := _options(_unwrapped(schema.get("items"))[0]):
            return FieldType.SEVERAL_OF, options
    return None, ()


def _options(schema: Json) -> tuple[Option, ...]:
    if "const" in schema:
        listed = [{"const": schema["const"]}]
    elif "enum" in schema:
        listed = [each for each in _enumerated(schema) if each["const"] is not None]
    else:
        listed = schema.get("oneOf") or schema.get("anyOf") or []
    if not all(map(_is_a_plain_constant, listed)):
        return ()
    options = [Option(each["const"], _option_label(each)) for each in listed]
    uses = Counter(option.label for option in options)
    return tuple(
        replace(option, label=f"{option.label} ({number})") if uses[option.label] > 1 else option
        for number, option in enumerate(options, 1)
    )


def _enumerated(schema: Json) -> list[Json]:
    """`enumNames` is in no draft, so nothing has checked that it pairs up with `enum`."""
    values, names = schema["enum"], schema.get("enumNames")
    if not isinstance(names, list) or len(names) != len(values):
        names = [None] * len(values)
    return [
        {"const": value, "title": name if isinstance(name, str) else ""}
        for value, name in zip(values, names, strict=True)
    ]


def _is_a_plain_constant(schema: Any) -> bool:
    return isinstance(schema, dict) and isinstance(schema.get("const"), str | int | float)


def _option_label(schema: Json) -> str:
    value = schema["const"]
    words = schema.get("title") or (value if isinstance(value, str) else "")
    return _label(words) or as_json(value)


def _label(text: str) -> str:
    return shorten(one_line(text), _LONGEST_LABEL)


def _in_words(name: str) -> str:
    first, *rest = _WORD_BREAK.split(name.strip("_ "))
    lowered = (word if word.isupper() else word.lower() for word in rest)
    return " ".join([first[:1].upper() + first[1:], *lowered])


def _with_distinct_labels(fields: list[Field]) -> tuple[Field, ...]:
    """Two properties that refer to one definition both take its title."""
    uses = Counter(field.label for field in fields)
    return tuple(
        replace(field, label=f"{field.label} ({_label(field.name)})")
        if uses[field.label] > 1
        else field
        for field in fields
    )
