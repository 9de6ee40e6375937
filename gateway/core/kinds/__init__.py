"""The kinds of request, and checking an ask or an answer against its kind.

Each kind says which fields it takes, what its card holds and what an answer means.
"""

from collections.abc import Iterable, Mapping

from pydantic.alias_generators import to_camel

from gateway.core.kinds.approval import AdmissionKind, Approval, denying_action
from gateway.core.kinds.base import Kind
from gateway.core.kinds.grant_request import GrantRequest
from gateway.core.kinds.input import Input
from gateway.core.kinds.question import Questions
from gateway.core.kinds.sign_in import SignIn
from gateway.model.asks import Ask
from gateway.model.errors import InvalidInputError, InvalidResponseError
from gateway.model.json_model import JsonModel
from gateway.model.payload import Action, Payload
from gateway.model.requests import Request, Verb
from gateway.model.responses import Outcome, Response, Verdict

_ALL: tuple[Kind, ...] = (
    Approval(),
    Questions(),
    Input(),
    GrantRequest(),
    AdmissionKind(),
    SignIn(),
)
KINDS: Mapping[str, Kind] = {kind.name: kind for kind in _ALL}

_ASKABLE = {name: kind for name, kind in KINDS.items() if kind.askable}
_ASK_FIELDS = frozenset().union(*(kind.fields for kind in KINDS.values()))
_RESPONSE_FIELDS = frozenset().union(*(kind.response_fields for kind in KINDS.values()))

_VERBS = {
    Verdict.APPROVED: Verb.APPROVE,
    Verdict.APPROVED_PART: Verb.APPROVE,
    Verdict.DENIED: Verb.DENY,
    Verdict.REPLIED: Verb.REPLY,
}


def fields_of_other_kinds(kind: Kind) -> frozenset[str]:
    return _ASK_FIELDS - kind.fields


def check_ask_fields(ask: Ask) -> None:
    kind = _ASKABLE.get(ask.kind)
    if kind is None:
        raise InvalidInputError(f"kind must be one of: {', '.join(_ASKABLE)}.", param="kind")
    if name := _first_given(ask, fields_of_other_kinds(kind)):
        kinds = " or ".join(other.name for other in _ASKABLE.values() if name in other.fields)
        param = to_camel(name)
        raise InvalidInputError(f"{param} is for kind {kinds}, not {kind.name}.", param=param)


def read_response(kind: str, payload: Payload, response: Response) -> Outcome:
    forms = (response.action_id, response.custom_reply, response.answers)
    given = sum(form is not None for form in forms)
    if given > 1 or (given == 0 and response.data is None):
        message = "Give exactly one of actionId, customReply and answers, or for an input, data."
        raise InvalidResponseError(message)
    if response.data is not None and given and response.action_id is None:
        raise InvalidResponseError("data goes alone, or with an actionId.", param="data")
    _check_response_fields(KINDS[kind], response)
    if response.custom_reply is None:
        return KINDS[kind].read(payload, response)
    if not payload.allow_reply:
        instead = "Send data" if payload.response_schema else "Pick one of its choices"
        message = f"This request takes no typed reply. {instead}."
        raise InvalidResponseError(message, param="customReply")
    if not response.custom_reply.strip():
        raise InvalidResponseError("customReply is blank.", param="customReply")
    # Whatever it says, even "yes": free text is never an approval.
    verdict = Verdict.REPLIED
    return Outcome(verdict=verdict, label=verdict.in_words, quote=response.custom_reply)


def verb_of(request: Request, response: Response) -> Verb:
    """What the sender is trying to do. An answer that does not fit counts as answering."""
    try:
        outcome = read_response(request.kind, request.payload, response)
    except InvalidResponseError:
        return Verb.ANSWER
    return _VERBS.get(outcome.verdict, Verb.ANSWER)


def allowed_verbs(request: Request) -> tuple[Verb, ...]:
    if not request.pending:
        return ()
    verbs = list(KINDS[request.kind].allows(request.payload))
    if request.payload.allow_reply:
        verbs.append(Verb.REPLY)
    if request.payload.cancellable:
        verbs.append(Verb.CANCEL)
    return tuple(verbs)


def denial_of(request: Request) -> Action | None:
    """The action that denies it at one press, if it has one, and an asker to hear why."""
    kind, payload = KINDS[request.kind], request.payload
    if not kind.askable or Verb.DENY not in kind.allows(payload):
        return None
    action = denying_action(payload.actions or ())
    return action if action and not action.widget else None


def _check_response_fields(kind: Kind, response: Response) -> None:
    own = kind.response_fields if response.action_id is not None else frozenset()
    if name := _first_given(response, _RESPONSE_FIELDS - own):
        param = to_camel(name)
        raise InvalidResponseError(f"{param} does not go with this answer.", param=param)


def _first_given(sent: JsonModel, names: Iterable[str]) -> str | None:
    return min((name for name in names if getattr(sent, name) is not None), default=None)
