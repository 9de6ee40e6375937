"""Fields that belong to some kinds, and are refused on the rest."""

from collections.abc import Iterable

from pydantic.alias_generators import to_camel

from gateway.kinds import KINDS
from gateway.kinds.base import Kind
from gateway.model.asks import Ask
from gateway.model.errors import InvalidInputError, InvalidResponseError
from gateway.model.responses import Response
from gateway.model.wire import Wire

_ASKABLE = {name: kind for name, kind in KINDS.items() if kind.askable}
_ASK_FIELDS = frozenset().union(*(kind.fields for kind in KINDS.values()))
_RESPONSE_FIELDS = frozenset().union(*(kind.response_fields for kind in KINDS.values()))


def fields_of_other_kinds(kind: Kind) -> frozenset[str]:
    return _ASK_FIELDS - kind.fields


def check_ask_fields(ask: Ask) -> None:
    kind = _ASKABLE.get(ask.kind)
    if kind is None:
        raise InvalidInputError(f"kind must be one of: {', '.join(_ASKABLE)}.", param="kind")
    if name := _first_given(ask, fields_of_other_kinds(kind)):
        takers = " or ".join(other.name for other in _ASKABLE.values() if name in other.fields)
        param = to_camel(name)
        raise InvalidInputError(f"{param} is for kind {takers}, not {kind.name}.", param=param)


def check_response_fields(kind: Kind, response: Response) -> None:
    own = kind.response_fields if response.action_id is not None else frozenset()
    if name := _first_given(response, _RESPONSE_FIELDS - own):
        param = to_camel(name)
        raise InvalidResponseError(f"{param} does not go with this answer.", param=param)


def _first_given(sent: Wire, names: Iterable[str]) -> str | None:
    return min((name for name in names if getattr(sent, name) is not None), default=None)
