"""Where a schema holds other schemas, in every draft from 4 to 2020-12."""

from collections.abc import Callable
from typing import Any

Json = dict[str, Any]

DEFINITIONS = ("$defs", "definitions")
_BY_NAME = frozenset(
    {"properties", "patternProperties", "dependentSchemas", "dependencies", *DEFINITIONS}
)
_ONE_OR_A_LIST = frozenset(
    {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "contentSchema"}
    | {"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"}
    | {"additionalProperties", "unevaluatedProperties", "propertyNames"}
)
# To learn what is left over, a validator goes through everything beside these again.
_REVISITING = ("unevaluatedProperties", "unevaluatedItems")
_REVISITS = 3


def visits_of(schema: Json) -> int:
    return _REVISITS if any(keyword in schema for keyword in _REVISITING) else 1


def names_required_by(schema: Json) -> int:
    lists = [schema.get("required")]
    for keyword in ("dependentRequired", "dependencies"):
        if isinstance(by_name := schema.get(keyword), dict):
            lists.extend(by_name.values())
    return sum(len(names) for names in lists if isinstance(names, list))


def holds_schemas(keyword: str) -> bool:
    return keyword in _BY_NAME or keyword in _ONE_OR_A_LIST


def map_schemas(keyword: str, held: Any, change: Callable[[Any, str | None], Any]) -> Any:
    """What a keyword holds, with each schema changed. `change` also gets its name, if any."""
    if keyword in _BY_NAME and isinstance(held, dict):
        return {name: change(schema, name) for name, schema in held.items()}
    if isinstance(held, list):
        return [change(schema, None) for schema in held]
    return change(held, None)
