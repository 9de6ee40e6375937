"""JSON Schemas from pydantic models, which are known by their methods and never imported."""

from collections.abc import Mapping
from typing import Any, Protocol, Self

from sayso.errors import UsageError


class Model(Protocol):
    @classmethod
    def model_json_schema(cls) -> dict[str, Any]: ...

    @classmethod
    def model_validate_json(cls, json_data: str) -> Self: ...

    def model_dump(self, *, mode: str, by_alias: bool) -> dict[str, Any]: ...


def json_schema(schema: Mapping[str, Any] | type[Model]) -> Mapping[str, Any]:
    if isinstance(schema, Mapping):
        return schema
    if not (isinstance(schema, type) and hasattr(schema, "model_json_schema")):
        raise UsageError("A schema is a JSON Schema as a dict, or a pydantic 2 model's class.")
    return schema.model_json_schema()


def editable_on_the_wire(editable: Mapping[str, Any] | Model) -> Mapping[str, Any]:
    if isinstance(editable, Mapping):
        schema = editable.get("schema")
        return editable if schema is None else {**editable, "schema": json_schema(schema)}
    if isinstance(editable, type) or not hasattr(editable, "model_dump"):
        raise UsageError('editable is {"values": ..., "schema": ...}, or a pydantic instance.')
    values = editable.model_dump(mode="json", by_alias=True)
    return {"values": values, "schema": editable.model_json_schema()}
