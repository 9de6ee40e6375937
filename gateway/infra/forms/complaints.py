"""The validator's errors, in words for the person who answered. None repeats their value."""

from collections.abc import Iterator
from typing import Any

from jsonschema_rs import ValidationError, ValidationErrorKind

from gateway.infra.forms.fields import FORMATS, Field
from gateway.infra.text.escaping import one_line, shorten
from gateway.model.errors import DataFault

REQUIRED = "This is required."
NO_MATCH = "Must match the pattern"
_NOT_VALID = "Must be a valid"

_LIMITS = {
    "minimum": "Must be at least {}.",
    "maximum": "Must be at most {}.",
    "exclusiveMinimum": "Must be more than {}.",
    "exclusiveMaximum": "Must be less than {}.",
    "multipleOf": "Must be a multiple of {}.",
    "minLength": "Too short. Write at least {} characters.",
    "maxLength": "Too long. Write at most {} characters.",
    "minItems": "Give at least {}.",
    "maxItems": "Give at most {}.",
    "pattern": NO_MATCH + " {}",
    "format": _NOT_VALID + " {}.",
}
# The formats whose name does not tell even a programmer what to write.
_OBSCURE_FORMATS = ("date-time", "time", "duration", "uri")
_TYPES = {
    "integer": "a whole number",
    "number": "a number",
    "string": "text",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
}


def faults_in(error: ValidationError) -> Iterator[DataFault]:
    path, facts = tuple(error.instance_path), error.kind.as_dict()
    match error.kind.name:
        case "required":
            yield DataFault((*path, str(facts["property"])), REQUIRED)
        case "additionalProperties" | "unevaluatedProperties":
            for name in _listed(facts["unexpected"]):
                yield DataFault((*path, name), "There is no such field.")
        case "anyOf" | "oneOf" if branch := _meant_branch(error):
            for inner in branch:
                yield from faults_in(inner)
        case "anyOf" | "oneOf":
            yield DataFault(path, "Must fit one of the choices that the schema gives.")
        case "type":
            types = (_TYPES.get(name, name) for name in _listed(facts["types"]))
            yield DataFault(path, f"Must be {' or '.join(types)}.")
        case keyword if keyword in _LIMITS:
            yield DataFault(path, _brief(_limit_in_words(keyword, *facts.values())))
        case _ if isinstance(error.kind, ValidationErrorKind.Custom):
            yield DataFault(path, _brief(error.message))
        case _:
            yield DataFault(path, _brief(f"{error.message}."))


def plainest(faults: list[DataFault]) -> list[DataFault]:
    """Whoever is told that it must be an email gains nothing from the pattern of one."""
    named = {fault.path for fault in faults if fault.message.startswith(_NOT_VALID)}
    return [it for it in faults if not (it.path in named and it.message.startswith(NO_MATCH))]


def for_a_person(field: Field | None, message: str) -> str:
    """A program is told the pattern or the format. Someone at a form is shown what to type."""
    if field is None:
        return message
    advice = f" Write it like “{field.example}”." if field.example else ""
    if message.startswith(_NOT_VALID) and field.format in FORMATS:
        return f"That is not {FORMATS[field.format].name}.{advice}"
    if message.startswith(NO_MATCH) and advice:
        return f"That is not in the right form.{advice}"
    if message == f"Must be {_TYPES['integer']}.":
        return "That is not a whole number. Write it like 2, not 2.5."
    return message


def _limit_in_words(keyword: str, limit: Any) -> str:
    if keyword == "format" and limit in _OBSCURE_FORMATS:
        limit = f"{limit}, such as {FORMATS[limit].example}"
    return _LIMITS[keyword].format(limit)


def _meant_branch(error: ValidationError) -> list[ValidationError]:
    """The errors of the only alternative that takes a value of this type, such as beside null."""

    def is_for_another_type(inner: ValidationError) -> bool:
        return inner.kind.name == "type" and inner.instance_path == error.instance_path

    branches = _listed(error.kind.as_dict().get("context", ()))
    meant = [branch for branch in branches if not any(map(is_for_another_type, branch))]
    if not meant and branches:
        return list(branches[0])
    return list(meant[0]) if len(meant) == 1 else []


def _listed(fact: Any) -> list[Any]:
    return list(fact)


def _brief(message: str) -> str:
    return shorten(one_line(message), 150)
