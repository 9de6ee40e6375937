"""A tool's arguments: its route's body, beside what the route takes in its path and query.

The shapes that check the arguments also make the input schemas. Models read those at every turn,
and some clients follow no `$ref`, so they are short and flat.
"""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Annotated, Any

from pydantic import AliasChoices, Field
from pydantic.alias_generators import to_camel, to_snake
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from gateway.core.http.bodies import as_shape
from gateway.core.http.routing import LONGEST_WAIT_SECONDS
from gateway.frontends.api.decisions import ParentAnswer
from gateway.model.errors import InvalidInputError, InvalidResponseError
from gateway.model.json_model import JsonModel, Name
from gateway.model.responses import Response

Json = dict[str, Any]

# Several clients give up on a call after 60 s.
_USUAL_WAIT_SECONDS = 45
_ANSWERS = (Response, ParentAnswer)


class AboutRequest(JsonModel):
    hitl_id: Name = Field(validation_alias=AliasChoices("hitlId", "id"))


class AboutAgent(JsonModel):
    agent_id: Name = Field(validation_alias=AliasChoices("agent_id", "agentId", "id"))


class AboutGrant(JsonModel):
    grant_id: Name = Field(validation_alias=AliasChoices("grantId", "id"))


class Wait(JsonModel):
    wait: Annotated[
        float, Field(ge=0, le=LONGEST_WAIT_SECONDS, strict=True, description="Seconds.")
    ] = _USUAL_WAIT_SECONDS


class Idempotency(JsonModel):
    idempotency_key: Name | None = Field(
        None, description="A repeat with this key returns the same request, even once closed."
    )


class _NoArguments(JsonModel):
    pass


def read_arguments(arguments: Json, shapes: Sequence[type[JsonModel]]) -> list[JsonModel]:
    """Each shape takes its own fields. The last takes the rest too, and so names unknown ones."""
    *leading, last = shapes or (_NoArguments,)
    read = []
    for shape in leading:
        own, arguments = split_arguments(arguments, shape)
        read.append(as_shape(own, shape))
    error_type = InvalidResponseError if last in _ANSWERS else InvalidInputError
    read.append(as_shape(arguments, last, error_type))
    return read if shapes else []


def split_arguments(arguments: Json, shape: type[JsonModel]) -> tuple[Json, Json]:
    """The arguments that are fields of this shape, and the others."""
    spellings = set()
    for name, field in shape.model_fields.items():
        spellings |= {name, to_camel(name)}
        if isinstance(field.validation_alias, AliasChoices):
            spellings |= set(map(str, field.validation_alias.choices))
    own = {name: value for name, value in arguments.items() if name in spellings}
    return own, {name: value for name, value in arguments.items() if name not in spellings}


def input_schema(
    *shapes: type[JsonModel], only: Collection[str] | None = None, required: Collection[str] = ()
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


class _ShortSchema(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])  # leaving a field out says the same

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        if schema.get("default") in (None, ()):
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)


@cache
def _flat_schema(shape: type[JsonModel]) -> Json:
    schema = shape.model_json_schema(schema_generator=_ShortSchema)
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
