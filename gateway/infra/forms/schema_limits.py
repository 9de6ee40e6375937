"""Limits on a schema: writing out its references, and the cost of checking an answer against it.

The validator never sees a `$ref`.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from gateway.infra.forms.fields import SchemaError
from gateway.infra.forms.keywords import (
    DEFINITIONS,
    Json,
    holds_schemas,
    map_schemas,
    names_required_by,
    visits_of,
)
from gateway.infra.forms.patterns import steps_of, with_lookaround_moved
from gateway.infra.text.escaping import one_line, shorten

_MOST_PARTS = 1000
_MOST_BYTES = 128 * 1024
_MOST_DEPTH = 24
_MOST_PATTERN_STEPS = 2000

_ANNOTATIONS = frozenset(
    {"title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly"}
    | {"$comment", "$schema", "$id"}
)
_DYNAMIC = ("$dynamicRef", "$recursiveRef")

# About this much of a schema costs the validator as much as one check.
_BYTES_PER_CHECK = 100
_NAMES_PER_CHECK = 50


@dataclass(slots=True)
class _Size:
    parts: int = 0
    bytes: int = 0
    pattern_steps: int = 0
    required_names: int = 0


class Expansion:
    """A schema with its references written out. Raises `SchemaError` if it passes a limit."""

    def __init__(self, root: Json) -> None:
        self._root = root
        self._used: set[int] = set()
        self._patterns: set[str] = set()
        self._steps_to_compile = 0
        self.size = _Size()
        self.has_secret = False
        self.schema: Json = self._expand(root, (), 1)
        # A definition that nothing uses must be sound too.
        for keyword in DEFINITIONS:
            defined = root.get(keyword, {})
            if not isinstance(defined, dict):
                raise SchemaError(f"is not a valid JSON Schema: {keyword} must be an object")
            for name, unused in defined.items():
                if id(unused) not in self._used:
                    self.schema.setdefault(keyword, {})[name] = self._expand(unused, (), 1)

    def _expand(self, schema: Any, above: tuple[int, ...], visits: int) -> Any:
        if not isinstance(schema, dict):
            self._count(visits, len(json.dumps(schema)))
            return schema
        _check_place(schema, above)
        above = (*above, id(schema))
        self._used.add(id(schema))
        self.has_secret |= schema.get("writeOnly") is True
        visits *= visits_of(schema)
        own = {key: held for key, held in schema.items() if key not in ("$ref", *DEFINITIONS)}
        plain = {key: held for key, held in own.items() if not holds_schemas(key)}
        self._count(visits, len(json.dumps(plain)), _patterns(schema))
        self.size.required_names += names_required_by(schema)

        def expand(inner: Any, name: str | None) -> Any:
            self.size.bytes += len(name or "")
            return self._expand(inner, above, visits)

        expanded = {
            key: map_schemas(key, held, expand) if holds_schemas(key) else held
            for key, held in with_lookaround_moved(own).items()
        }
        if "$ref" not in schema:
            return expanded
        target = expand(self._target(schema["$ref"]), None)
        # A generator titles a definition with its class's name, which is no label for a field.
        if isinstance(target, dict) and schema["$ref"].endswith(f"/{target.get('title')}"):
            target.pop("title", None)
        return _joined(target, expanded)

    def _count(self, visits: int, length: int, patterns: tuple[str, ...] = ()) -> None:
        size = self.size
        size.parts += visits
        size.bytes += length
        if size.parts > _MOST_PARTS or size.bytes > _MOST_BYTES:
            raise SchemaError(
                "is too large once its references are expanded. The limits are "
                f"{_MOST_PARTS:,} subschemas and {_MOST_BYTES:,} bytes"
            )
        for pattern in patterns:
            size.pattern_steps += visits * steps_of(pattern)
            if pattern not in self._patterns:  # it is compiled once, however many fields have it
                self._patterns.add(pattern)
                self._steps_to_compile += steps_of(pattern)
            if self._steps_to_compile > _MOST_PATTERN_STEPS:
                raise SchemaError(
                    "has patterns that could match slowly. Use fewer or smaller counted repeats, "
                    "and limit a length with maxLength"
                )

    def _target(self, reference: Any) -> Any:
        if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
            raise SchemaError(
                "has a $ref to another document, and nothing is ever fetched. "
                "Put that schema in $defs, and refer to it as #/$defs/Name"
            )
        target: Any = self._root
        for escaped in unquote(reference).split("/")[1:]:
            step = escaped.replace("~1", "/").replace("~0", "~")
            try:
                target = target[int(step) if isinstance(target, list) else step]
            except (LookupError, TypeError, ValueError):
                named = shorten(one_line(reference), 80)
                raise SchemaError(f"has the $ref {named}, which points at nothing") from None
        return target


def _check_place(schema: Json, above: tuple[int, ...]) -> None:
    if id(schema) in above or any(keyword in schema for keyword in _DYNAMIC):
        raise SchemaError("has a recursive or dynamic reference. Write out the levels you need")
    if len(above) >= _MOST_DEPTH:
        raise SchemaError(
            f"is nested more than {_MOST_DEPTH} deep once its references are expanded"
        )


def _patterns(schema: Json) -> tuple[str, ...]:
    by_pattern = schema.get("patternProperties")
    found = [schema.get("pattern"), *(by_pattern if isinstance(by_pattern, dict) else ())]
    return tuple(pattern for pattern in found if isinstance(pattern, str))


def _joined(target: Any, beside: Json) -> Json:
    """A reference's target, together with the keywords that stood beside the `$ref`."""
    if isinstance(target, dict) and beside.keys() <= _ANNOTATIONS:
        return {**target, **beside}
    others = beside.get("allOf", [])
    return {**beside, "allOf": [target, *others] if isinstance(others, list) else others}


def checks_for_one_value(schema: Any, *, meets_many: bool = False) -> float:
    """The most checks that one value can meet.

    A value is either an object or one of its `properties`, but may meet every other subschema.
    """
    if not isinstance(schema, dict):
        return _checks_of(schema)
    own = _checks_of({key: held for key, held in schema.items() if not holds_schemas(key)})
    if meets_many:  # as an array's `items` do, and each value may lack every name
        own += names_required_by(schema)
    fields = _schemas_in("properties", schema.get("properties", {}))
    own += len(fields) / _NAMES_PER_CHECK
    checks = max([own, *(checks_for_one_value(each, meets_many=meets_many) for each in fields)])
    for keyword in filter(holds_schemas, schema.keys() - {"properties"}):
        others = _schemas_in(keyword, schema[keyword])
        checks += sum(checks_for_one_value(each, meets_many=True) for each in others)
    return checks * visits_of(schema)


def count_values(value: Any) -> int:
    if isinstance(value, Mapping):
        return 1 + sum(map(count_values, value.values()))
    return 1 + sum(map(count_values, value)) if isinstance(value, list) else 1


def fewest_values(schema: Any) -> int:
    """The fewest values in an answer that fits. What branches may add is not counted."""
    if not isinstance(schema, dict):
        return 1
    if schema.get("type") == "array":
        return 1 + int(schema.get("minItems", 0)) * fewest_values(schema.get("items"))
    if schema.get("type", "object") != "object":
        return 1
    properties = schema.get("properties", {})
    return 1 + sum(fewest_values(properties.get(name)) for name in schema.get("required", ()))


def _checks_of(plain: Any) -> float:
    return 1 + len(json.dumps(plain)) / _BYTES_PER_CHECK


def _schemas_in(keyword: str, held: Any) -> list[Any]:
    found: list[Any] = []
    map_schemas(keyword, held, lambda schema, _name: found.append(schema))
    return found
