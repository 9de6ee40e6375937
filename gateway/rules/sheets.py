"""What there is to fill in on a request: an input's form, or an approval's editable values."""

from dataclasses import dataclass
from typing import Any

from gateway.forms.schemas import Schema
from gateway.forms.values import same, seal
from gateway.kinds import KINDS
from gateway.kinds.approval import approving_action
from gateway.kinds.edits import schema_of_edits
from gateway.kinds.input import schema_of
from gateway.model.requests import Request, Verb
from gateway.model.responses import Response
from gateway.rules.edits import edit_of


@dataclass(frozen=True, slots=True)
class Sheet:
    schema: Schema
    start: dict[str, Any]  # for an edit, the values as they now stand
    approves_with: str | None = None  # the id of the approve pick; an input has none
    edited: bool = False

    @property
    def seal(self) -> str:
        """Whatever shows the sheet carries this, so that nothing acts on values it did not show."""
        return seal(self.start)

    @property
    def is_edit(self) -> bool:
        return self.approves_with is not None

    @property
    def verb(self) -> Verb:
        return Verb.EDIT if self.is_edit else Verb.ANSWER

    def response(self, values: dict[str, Any]) -> Response:
        as_asked = self.is_edit and not self.edited and same(values, self.start)
        return Response(action_id=self.approves_with, data=None if as_asked else values)


def sheet_of(request: Request) -> Sheet | None:
    payload = request.payload
    if payload.has_widget:  # it is filled in on the widget's own page
        return None
    if KINDS[request.kind].is_form:
        return Sheet(schema_of(payload), {})
    edit, approving = edit_of(request), approving_action(payload.actions or ())
    if payload.editable is None or edit is None or approving is None:
        return None
    schema = schema_of_edits(payload.editable).starting_from(edit.values)
    return Sheet(schema, edit.values, approving.id, edited=edit.by is not None)


def chat_sheet_of(request: Request) -> Sheet | None:
    """A secret is never typed in a chat."""
    sheet = sheet_of(request)
    return None if sheet is None or sheet.schema.has_secret else sheet
