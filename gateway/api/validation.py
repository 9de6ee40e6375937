"""Fitting what a caller sent to a shape, with errors that name the field."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from gateway.model.errors import SaysoError
from gateway.model.wire import Wire

Shape = TypeVar("Shape", bound=Wire)


def validated(shape: type[Shape], fields: Mapping[str, Any], error: type[SaysoError]) -> Shape:
    """`error` is raised if the fields do not fit the shape."""
    try:
        return shape.model_validate(fields)
    except ValidationError as faults:
        raise _explain(faults.errors(include_url=False), error, shape) from None


def _explain(
    faults: Sequence[ErrorDetails], error: type[SaysoError], shape: type[Wire]
) -> SaysoError:
    """Name the first fault, and list them all. The values, which may be secret, are left out."""
    # Pydantic leaves bad items out of a list, and then calls the list too short.
    real = [fault for fault in faults if fault["type"] != "too_short" or not fault["input"]]
    # A misspelt field is the likely cause of a missing one.
    in_order = sorted(real or faults, key=lambda fault: fault["type"] != "extra_forbidden")[:20]
    listed = [
        {"param": _path(fault["loc"]), "message": _reason(fault, shape)} for fault in in_order
    ]
    first = listed[0]
    return error(first["message"], param=first["param"], detail={"errors": listed})


def _path(location: Sequence[int | str]) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step[:100]}" for step in location)
    return "".join(steps).removeprefix(".")


def _reason(fault: ErrorDetails, shape: type[Wire]) -> str:
    path = _path(fault["loc"])
    match fault["type"]:
        case "missing":
            return f"{path} is required."
        case "extra_forbidden":
            fields = shape.model_fields.values()
            close = get_close_matches(path, [field.alias or "" for field in fields], n=1)
            if close == [path] or not close or len(fault["loc"]) > 1:  # those are the top level's
                return f"{path} is not a known field."
            return f"{path} is not a known field. Did you mean {close[0]}?"
        case "value_error":
            return f"{path} {fault['ctx']['error']}."
        case "too_long":
            return f"{path} may have at most {fault['ctx']['max_length']} items."
        case "too_short":
            return f"{path} needs at least {fault['ctx']['min_length']} item."
        case "tuple_type":
            return f"{path} should be a list."
        case "model_type" | "dict_type":
            return f"{path} should be an object."
    return f"{path} {fault['msg'].removeprefix('Input ')}."
