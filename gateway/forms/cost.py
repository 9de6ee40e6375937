"""What checking an answer may cost, worked out from an expanded schema before any is checked."""

import json
from collections.abc import Mapping
from typing import Any

from gateway.forms.keywords import holds_schemas, map_schemas, names_required_by, visits_of

_BYTES_LIKE_A_CHECK = 100
_NAMES_LIKE_A_CHECK = 50


def checks_for_one_value(schema: Any, *, meets_many: bool = False) -> float:
    """At worst. A value is an object or one of its `properties`, but may meet all else."""
    if not isinstance(schema, dict):
        return _checks_of(schema)
    own = _checks_of({key: held for key, held in schema.items() if not holds_schemas(key)})
    if meets_many:  # as an array's `items` do, and each value may lack every name
        own += names_required_by(schema)
    fields = _schemas_in("properties", schema.get("properties", {}))
    own += len(fields) / _NAMES_LIKE_A_CHECK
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
    """In any answer that fits a valid schema. What branches may add is not counted."""
    if not isinstance(schema, dict):
        return 1
    if schema.get("type") == "array":
        return 1 + int(schema.get("minItems", 0)) * fewest_values(schema.get("items"))
    if schema.get("type", "object") != "object":
        return 1
    properties = schema.get("properties", {})
    return 1 + sum(fewest_values(properties.get(name)) for name in schema.get("required", ()))


def _checks_of(plain: Any) -> float:
    return 1 + len(json.dumps(plain)) / _BYTES_LIKE_A_CHECK


def _schemas_in(keyword: str, held: Any) -> list[Any]:
    found: list[Any] = []
    map_schemas(keyword, held, lambda schema, _name: found.append(schema))
    return found
