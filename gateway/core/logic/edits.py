"""The values that a person can change on a request: an approval's edits, and an input's form."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from typing import Any

from gateway.core.kinds import KINDS
from gateway.core.kinds.approval import approving_action, form_to_show, schema_of_edits
from gateway.core.kinds.input import schema_of
from gateway.infra.forms.fields import checksum, same
from gateway.infra.forms.schemas import Schema
from gateway.infra.forms.showing import Change, changed_names, changes
from gateway.model.errors import ValuesChangedError
from gateway.model.payload import Call, Editable
from gateway.model.requests import Request, Verb
from gateway.model.responses import Response, Verdict, Vote
from gateway.model.views import Edited


@dataclass(frozen=True, slots=True)
class Edit:
    """The values that are up for approval or, once that is given, that were approved."""

    values: dict[str, Any]
    changes: list[Change]  # from what was asked
    by: str | None  # None if nothing has changed


@dataclass(frozen=True, slots=True)
class RequestForm:
    """The form that answers an input, or that edits an approval's values."""

    schema: Schema
    start: dict[str, Any]  # for an edit, the values as they now stand
    approves_with: str | None = None  # the id of the action that approves; an input has none
    edited: bool = False

    @property
    def checksum(self) -> str:
        """Buttons and dialogs carry this, so that none acts on values that it did not show."""
        return checksum(self.start)

    @property
    def is_edit(self) -> bool:
        return self.approves_with is not None

    @property
    def verb(self) -> Verb:
        return Verb.EDIT if self.is_edit else Verb.ANSWER

    def response(self, values: dict[str, Any]) -> Response:
        as_asked = self.is_edit and not self.edited and same(values, self.start)
        return Response(action_id=self.approves_with, data=None if as_asked else values)


def edit_of(request: Request) -> Edit | None:
    editable, resolution = request.payload.editable, request.resolution
    if editable is None:
        return None
    so_far = request.votes_and_advice
    response, by = _first_of(so_far.votes)
    if resolution:
        response = resolution.response if resolution.outcome.verdict is Verdict.APPROVED else None
        by = by or resolution.by
    if kept := so_far.edit:
        is_alone = not (so_far.votes or resolution)
        if is_alone or same(values_in(editable, response), values_in(editable, kept.response)):
            response, by = kept.response, kept.by
    return _edit(editable, response, by)


def edit_at(request: Request, moment: datetime) -> Edit | None:
    """The values as they stood at a moment when the request was pending."""
    editable, so_far = request.payload.editable, request.votes_and_advice
    if editable is None:
        return None
    every_vote = filter(None, (*so_far.cleared, *so_far.votes, so_far.edit))
    given = (vote for vote in every_vote if vote.at <= moment)
    latest_first = sorted(given, key=lambda vote: vote.at)[::-1]

    def matches_the_latest(vote: Vote) -> bool:
        latest = values_in(editable, latest_first[0].response)
        return same(values_in(editable, vote.response), latest)

    agreeing = list(takewhile(matches_the_latest, latest_first))
    response, by = _first_of(agreeing[::-1])
    return _edit(editable, response, by)


def values_in(editable: Editable, response: Response | None) -> dict[str, Any]:
    return editable.values if response is None or response.data is None else response.data


def as_edited(request: Request, edit: Edit | None) -> Edited | None:
    """None unless someone has changed a value."""
    editable = request.payload.editable
    if editable is None or edit is None or edit.by is None:
        return None
    changed = changed_names(editable.values, edit.values)
    return Edited(by=edit.by, values=edit.values, changed=tuple(changed))


def current_call(request: Request) -> Call | None:
    """The call that is up for approval or, once that is given, that was approved."""
    call, edit = request.payload.call, edit_of(request)
    if call is None or edit is None or edit.by is None:
        return call
    return call.model_copy(update={"arguments": edit.values})


def values_edited_by(
    request: Request, response: Response, verdict: Verdict
) -> dict[str, Any] | None:
    """The values that this answer approves, if they are not those that now stand."""
    editable = request.payload.editable
    if editable is None or not changes_made_by(request, response, verdict):
        return None
    return values_in(editable, response)


def changes_made_by(request: Request, response: Response, verdict: Verdict) -> list[Change]:
    """What this answer changes in the values as they now stand."""
    editable, edit = request.payload.editable, edit_of(request)
    if editable is None or edit is None or verdict is not Verdict.APPROVED:
        return []
    return changes(form_to_show(editable), edit.values, values_in(editable, response))


def refuse_bare_approval_after_edit(request: Request, response: Response, verdict: Verdict) -> None:
    """After an edit, a bare approval could mean either set of values."""
    edit = edit_of(request)
    if edit and edit.by and verdict is Verdict.APPROVED and response.data is None:
        raise ValuesChangedError(
            f"{edit.by} has edited the values. Send those that you approve as data.",
            param="data",
            detail={"values": edit.values},
        )


def request_form_of(request: Request) -> RequestForm | None:
    payload = request.payload
    if payload.has_widget:  # it is filled in on the widget's own page
        return None
    if KINDS[request.kind].is_form:
        return RequestForm(schema_of(payload), {})
    edit, approving = edit_of(request), approving_action(payload.actions or ())
    if payload.editable is None or edit is None or approving is None:
        return None
    schema = schema_of_edits(payload.editable).starting_from(edit.values)
    return RequestForm(schema, edit.values, approving.id, edited=edit.by is not None)


def chat_form_of(request: Request) -> RequestForm | None:
    """The form, unless it has a secret, which is never typed in a chat."""
    request_form = request_form_of(request)
    return None if request_form is None or request_form.schema.has_secret else request_form


def _first_of(votes: Sequence[Vote]) -> tuple[Response | None, str | None]:
    """Approvals count only while they agree, so the first of them made the edit."""
    return (votes[0].response, votes[0].by) if votes else (None, None)


def _edit(editable: Editable, response: Response | None, by: str | None) -> Edit:
    given = values_in(editable, response)
    # In the order asked, so that an edit moves no line of a card.
    values = {name: given[name] for name in editable.values if name in given} | given
    found = changes(form_to_show(editable), editable.values, values)
    return Edit(values, found, by if found else None)
