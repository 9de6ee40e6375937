"""Which requests may be decided from a list, and which must be read one by one."""

from gateway.core.kinds import KINDS, allowed_verbs
from gateway.infra.text.calls import call_line
from gateway.model.payload import Payload
from gateway.model.requests import Request, Verb
from gateway.model.risk import Risk

# The inbox and `sayso list` show this much of a row whole.
LONGEST_LISTED_OPERATION = 1000
_LONGEST_LISTED_TITLE = 300  # only redaction can make one longer
_LONGEST_LISTED_BUTTONS = 200

_LISTED = {"title", "call", "operation", "actions"}
_NO_PART_OF_WHAT_IS_APPROVED = {
    "allow_reply",
    "answers_questions",
    "cancellable",
    "metadata",
    "on_reply",
    "parse_mode",
    "reason",
    "remember",
    "tags",
}
# A field that neither set names keeps a request out of bulk approval, so a new one is safe.
_UNLISTED = [
    name for name in Payload.model_fields if name not in _LISTED | _NO_PART_OF_WHAT_IS_APPROVED
]
_IN_WORDS = {
    "editable": "its editable values",
    "hidden_characters": "that part of it is redacted",
    "response_schema": "its form",
    "revision": "what changed in this version",
}


def takes_bulk_verdicts(request: Request) -> bool:
    """Whether it can be approved or denied at all. Denying is safe without reading it."""
    verbs = allowed_verbs(request)
    return KINDS[request.kind].askable and (Verb.APPROVE in verbs or Verb.DENY in verbs)


def is_bulkable(request: Request) -> bool:
    """Whether it may be approved from a list."""
    return takes_bulk_verdicts(request) and why_not_in_bulk(request) is None


def why_not_in_bulk(request: Request) -> str | None:
    """The reason, if any. A person approves what the list showed, so it must have shown all."""
    if request.payload.grant_terms:
        return "A grant is never given in bulk."
    if request.rules.risk is Risk.RESTRICTED:
        return "A restricted request is never approved in bulk."
    if Verb.APPROVE not in allowed_verbs(request):
        return "It has no button that approves."
    if len(request.payload.operation or "") > LONGEST_LISTED_OPERATION:
        return "Its operation is too long for a list to show."
    if (call := request.payload.call) and len(call_line(call)) > LONGEST_LISTED_OPERATION:
        return "Its call is too long for a list to show."
    if unlisted := _unlisted_in(request.payload) or _unlisted_context(request):
        return f"A list does not show {unlisted}."
    return None


def _unlisted_in(payload: Payload) -> str | None:
    if payload.has_widget:
        return "its widget"
    if len(payload.headline) > _LONGEST_LISTED_TITLE:
        return "all of its title"
    if sum(len(action.label) for action in payload.actions or ()) > _LONGEST_LISTED_BUTTONS:
        return "its buttons"
    for name in _UNLISTED:
        value = getattr(payload, name)
        if value.strip() if isinstance(value, str) else value:
            return _IN_WORDS.get(name, f"its {name.replace('_', ' ')}")
    return None


def _unlisted_context(request: Request) -> str | None:
    if request.rules.consequence:
        return "the consequence of its expiry"
    so_far = request.votes_and_advice
    if so_far.restored:
        return "that it was restored from a backup"
    if so_far.advice:
        return "the advice that came with it"
    if any(vote.response.note or vote.response.rationale for vote in so_far.votes):
        return "an earlier approver's note"
    return None
