"""Input schemas, from the shapes that check the arguments.

Models read these at every turn, and some clients follow no `$ref`, so they are short and flat.
"""

from collections.abc import Collection
from functools import cache
from typing import Any

from pydantic.alias_generators import to_snake
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from gateway.mcp.arguments import Json
from gateway.model.wire import Wire


def input_schema(
    *shapes: type[Wire], only: Collection[str] | None = None, required: Collection[str] = ()
) -> Json:
    """`only` and `required` hold the fields' names in snake_case."""
    schemas = [_flat_schema(shape) for shape in shapes]
    properties = {
        name: described
        for schema in schemas
        for name, described in schema["properties"].items()
        if only is None or to_snake(name) in only
    }
    always = {name for schema in schemas for name in schema.get("required", ())}
    needed = [name for name in properties if name in always or to_snake(name) in required]
    return object_schema(properties, needed)


def object_schema(properties: Json, required: Collection[str] = ()) -> Json:
    return {"type": "object", "properties": properties, "required": list(required)}


class _Brief(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])  # leaving a field out says the same

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        if schema.get("default") in (None, ()):
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)


@cache
def _flat_schema(shape: type[Wire]) -> Json:
    schema = shape.model_json_schema(schema_generator=_Brief)
    definitions = schema.pop("$defs", {})
    for definition in definitions.values():
        # A class's name and docstring are written for us.
        definition.pop("title", None)
        definition.pop("description", None)
    flat: Json = _inlined(schema, definitions)
    return flat


def _inlined(node: Any, definitions: Json) -> Any:
    if isinstance(node, list):
        return [_inlined(item, definitions) for item in node]
    if not isinstance(node, dict):
        return node
    referred = definitions[node["$ref"].rpartition("/")[2]] if "$ref" in node else {}
    merged = {**referred, **node}
    return {key: _inlined(value, definitions) for key, value in merged.items() if key != "$ref"}
