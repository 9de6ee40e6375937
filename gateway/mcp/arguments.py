"""A tool's arguments: its route's body, beside what the route takes in its path and query."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import AliasChoices, Field
from pydantic.alias_generators import to_camel

from gateway.api.agents import ParentAnswer
from gateway.api.bodies import as_shape
from gateway.api.params import LONGEST_WAIT_SECONDS
from gateway.model.errors import InvalidInputError, InvalidResponseError
from gateway.model.responses import Response
from gateway.model.wire import Name, Wire

Json = dict[str, Any]

# Several clients give up on a call after 60 s.
USUAL_WAIT_SECONDS = 45
_ANSWERS = (Response, ParentAnswer)


class AboutRequest(Wire):
    hitl_id: Name = Field(validation_alias=AliasChoices("hitlId", "id"))


class AboutAgent(Wire):
    agent_id: Name = Field(validation_alias=AliasChoices("agent_id", "agentId", "id"))


class AboutGrant(Wire):
    grant_id: Name = Field(validation_alias=AliasChoices("grantId", "id"))


class Patience(Wire):
    wait: Annotated[
        float, Field(ge=0, le=LONGEST_WAIT_SECONDS, strict=True, description="Seconds.")
    ] = USUAL_WAIT_SECONDS


class Repeat(Wire):
    idempotency_key: Name | None = Field(
        None, description="A repeat with this key returns the same request, even once closed."
    )


class Nothing(Wire):
    pass


def read_arguments(arguments: Json, shapes: Sequence[type[Wire]]) -> list[Wire]:
    """Each shape takes its own fields. The last takes the rest too, and so names unknown ones."""
    *leading, last = shapes or (Nothing,)
    read = []
    for shape in leading:
        own, arguments = set_apart(arguments, shape)
        read.append(as_shape(own, shape))
    misfit = InvalidResponseError if last in _ANSWERS else InvalidInputError
    read.append(as_shape(arguments, last, misfit))
    return read if shapes else []


def set_apart(arguments: Json, shape: type[Wire]) -> tuple[Json, Json]:
    """The arguments that are fields of this shape, and the others."""
    spellings = set()
    for name, field in shape.model_fields.items():
        spellings |= {name, to_camel(name)}
        if isinstance(field.validation_alias, AliasChoices):
            spellings |= set(map(str, field.validation_alias.choices))
    own = {name: value for name, value in arguments.items() if name in spellings}
    return own, {name: value for name, value in arguments.items() if name not in spellings}
