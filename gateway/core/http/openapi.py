"""The parts of the OpenAPI document, written so that generators make a usable client of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, models_json_schema
from pydantic_core import core_schema

from gateway.model.json_model import JsonModel

Json = dict[str, Any]

_REFERENCE = "#/components/schemas/{model}"


@dataclass(frozen=True, slots=True)
class Typed:
    """A parameter that is more than one string."""

    meaning: str
    json_type: str = "string"
    repeatable: bool = False


def parameters(place: str, described: Mapping[str, str | Typed]) -> list[Json]:
    listed = []
    for name, given in described.items():
        typed = Typed(given) if isinstance(given, str) else given
        one = {"type": typed.json_type}
        listed.append(
            {
                "name": name,
                "in": place,
                "required": place == "path",
                "description": typed.meaning,
                "schema": {"type": "array", "items": one} if typed.repeatable else one,
            }
        )
    return listed


def form_with_file(field: str) -> Json:
    file = {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}
    schema = {"type": "object", "properties": {field: file}, "required": [field]}
    return {"required": True, "content": {"multipart/form-data": {"schema": schema}}}


class Shapes:
    """The shapes that routes take and return. One that goes both ways may have two schemas."""

    def __init__(self) -> None:
        self._references: dict[tuple[type[JsonModel], JsonSchemaMode], Json] = {}

    def body(self, shape: type[JsonModel]) -> Json:
        required = any(field.is_required() for field in shape.model_fields.values())
        return {"required": required, "content": self._content(shape, "validation")}

    def reply(self, shape: type[JsonModel]) -> Json:
        return self._content(shape, "serialization")

    def schemas(self) -> Json:
        """Their names are known only now, so this also fills in each reference to them."""
        references, schemas = models_json_schema(
            list(self._references), ref_template=_REFERENCE, schema_generator=_ForGenerators
        )
        for key, reference in self._references.items():
            reference.update(references[key])
        defined: Json = schemas["$defs"]
        return defined

    def _content(self, shape: type[JsonModel], mode: JsonSchemaMode) -> Json:
        return {"application/json": {"schema": self._references.setdefault((shape, mode), {})}}


class _ForGenerators(GenerateJsonSchema):
    def default_schema(self, schema: core_schema.WithDefaultSchema) -> Json:
        """Generators take a field with a `default` for one that every caller must send."""
        described = super().default_schema(schema)
        default = described.pop("default", None)
        if self.mode == "validation" and default is not None:
            described["x-default"] = default
        return described

    def field_is_required(self, field: Any, total: bool) -> bool:
        """A reply has every field, but for those that are left out when they have no value."""
        if self.mode == "serialization":
            return field.get("serialization_exclude_if") is None
        return super().field_is_required(field, total)
