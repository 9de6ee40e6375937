"""Asking for values, by a JSON Schema or a pydantic model."""

import json
from collections.abc import Coroutine, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, Protocol, TypeVar, Unpack, overload

from sayso.calls.opening import Opening
from sayso.calls.secrets import get_secret
from sayso.fields import Answerer, InputFields, Watcher
from sayso.plans import Plan
from sayso.results import Decision, Json
from sayso.schemas import Model, json_schema

Data = TypeVar("Data")
Filled = TypeVar("Filled", bound=Model)


@dataclass(frozen=True, repr=False)
class Submitted(Decision, Generic[Data]):
    """A form that was filled in. Like any decision but an approval, it is false."""

    _model: type[Model] | None = None
    _secrets: Json = field(default_factory=dict)

    @cached_property
    def data(self) -> Data:
        """If the model's own validators refuse it, this raises, and `response` still has it."""
        data: Any = self.response.get("data")
        if self._model:
            # As JSON, since a strict model takes a date as text only from there.
            data = self._model.model_validate_json(json.dumps({**data, **self._secrets}))
        typed: Data = data
        return typed


def request_input(
    title: str,
    response_schema: Mapping[str, Any] | type[Model],
    *,
    on_update: Watcher | None = None,
    on_question: Answerer | None = None,
    **fields: Unpack[InputFields],
) -> Plan[Submitted[Any]]:
    """Ask for values, and wait. `.data` is a dict for a JSON Schema, or an instance of the model.

    Raises `ApprovalCancelledError` on cancel or expiry.
    """
    schema = json_schema(response_schema)
    decision = yield from form(title, schema, fields).send_and_wait(on_update, on_question)
    if isinstance(response_schema, Mapping):
        return Submitted(**vars(decision))
    secrets = {}
    for name, described in schema.get("properties", {}).items():
        given = decision.response["data"].get(name)
        if isinstance(given, dict) and _is_secret(described):
            secrets[name] = yield from get_secret(given)
    return Submitted(**vars(decision), _model=response_schema, _secrets=secrets)


def form(title: str, schema: Json, fields: Mapping[str, Any]) -> Opening:
    return Opening({"kind": "input", "title": title, "response_schema": schema, **fields})


def _is_secret(described: Json) -> bool:
    parts = (described, *described.get("anyOf", ()))
    return any(part.get("writeOnly") or part.get("format") == "password" for part in parts)


class RequestsInput(Protocol):
    """The method, as a type checker sees it: the type of `.data` follows the model."""

    @overload
    def __call__(
        self,
        title: str,
        response_schema: type[Filled],
        *,
        on_update: Watcher | None = None,
        on_question: Answerer | None = None,
        **fields: Unpack[InputFields],
    ) -> Submitted[Filled]: ...

    @overload
    def __call__(
        self,
        title: str,
        response_schema: Mapping[str, Any],
        *,
        on_update: Watcher | None = None,
        on_question: Answerer | None = None,
        **fields: Unpack[InputFields],
    ) -> Submitted[dict[str, Any]]: ...


class AwaitsInput(Protocol):
    """The same, as a coroutine."""

    @overload
    def __call__(
        self,
        title: str,
        response_schema: type[Filled],
        *,
        on_update: Watcher | None = None,
        on_question: Answerer | None = None,
        **fields: Unpack[InputFields],
    ) -> Coroutine[Any, Any, Submitted[Filled]]: ...

    @overload
    def __call__(
        self,
        title: str,
        response_schema: Mapping[str, Any],
        *,
        on_update: Watcher | None = None,
        on_question: Answerer | None = None,
        **fields: Unpack[InputFields],
    ) -> Coroutine[Any, Any, Submitted[dict[str, Any]]]: ...
