"""The page of each type of widget: its template, and how its fields and its data convert."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from gateway.core.kinds import KINDS
from gateway.core.kinds.approval import pages_by_action, verdicts_by_action
from gateway.core.kinds.input import schema_of
from gateway.core.kinds.widgets import items_of, reviewed_in
from gateway.frontends.inbox.forms import EDITOR, Form, control_name, data_from, parse_json
from gateway.infra.forms.filling import entry_of
from gateway.model.errors import InvalidResponseError, NotFoundError
from gateway.model.payload import FORM_WIDGET, REVIEW_WIDGET, Action, Widget
from gateway.model.requests import Request
from gateway.model.responses import Response, Verdict

_Data = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class SendButton:
    """A button that sends the page's data with one action."""

    position: int
    action: Action
    verdict: Verdict
    is_own: bool  # the action that opened the page


@dataclass(frozen=True, slots=True)
class WidgetPage:
    request: Request
    position: int
    widget: Widget

    @classmethod
    def at(cls, request: Request, named: str) -> "WidgetPage":
        for position, action in enumerate(request.payload.actions or ()):
            if action.widget and str(position) == named:
                return cls(request, position, action.widget)
        raise NotFoundError("This request has no such widget.")

    @property
    def path(self) -> str:
        return f"/requests/{self.request.id}/widgets/{self.position}"

    @property
    def senders(self) -> list[SendButton]:
        """The page's own action comes first, and then those that open no other widget."""
        actions = self.request.payload.actions or ()
        verdicts = verdicts_by_action(actions)
        if KINDS[self.request.kind].is_form:
            verdicts = dict.fromkeys(verdicts, Verdict.SUBMITTED)
        pages = pages_by_action(self.request.payload)
        senders = [
            SendButton(position, action, verdicts[action.id], position == self.position)
            for position, action in enumerate(actions)
            if pages.get(action.id, self.position) == self.position
        ]
        return sorted(senders, key=lambda sender: not sender.is_own)

    @property
    def template(self) -> str:
        return self._type.template

    def answer(self, typed: Form) -> dict[str, Any]:
        for sender in self.senders:
            if str(sender.position) == typed.text("action"):
                return {"actionId": sender.action.id, "data": self._type.read(self, typed)}
        raise InvalidResponseError("That is not one of this page's buttons.")

    def filled_like(self, response: Response | None) -> Form:
        """Approvals add up only if they are the same, so a second owner starts from the first's."""
        if response is None or response.data is None:
            return Form()
        return Form(tuple(self._type.fill(self, response, response.data)))

    @property
    def _type(self) -> "_PageType":
        return _BUILT_IN.get(self.widget.file, _FRAMED)


@dataclass(frozen=True, slots=True)
class _PageType:
    template: str
    read: Callable[[WidgetPage, Form], _Data]
    fill: Callable[[WidgetPage, Response, _Data], list[tuple[str, str]]]


def answered_review(request: Request, response: Response) -> Widget | None:
    """The review that a stored response answers, if any."""
    for action in request.payload.actions or ():
        if action.id == response.action_id and response.data is not None:
            return reviewed_in(request.payload, action, response.data)
    return None


def _read_review(page: WidgetPage, typed: Form) -> _Data:
    decisions = []
    for number, item in enumerate(items_of(page.widget), 1):
        name = f"item{number}"
        if not typed.text(name):
            message = f"Item {number} is not decided yet. Choose Approve or Deny."
            raise InvalidResponseError(message, param=name)
        decision = {"id": item.id, "verdict": typed.text(name)}
        note = typed.limited(f"{name}-note", "note")
        decisions.append({**decision, "note": note} if note else decision)
    return {"items": decisions}


def _fill_review(page: WidgetPage, response: Response, data: _Data) -> list[tuple[str, str]]:
    fields = []
    if answered_review(page.request, response) == page.widget:
        for number, decision in enumerate(data["items"], 1):
            fields.append((f"item{number}", decision["verdict"]))
            fields.append((f"item{number}-note", decision.get("note") or ""))
    return fields


def _read_form(page: WidgetPage, typed: Form) -> _Data:
    return data_from(schema_of(page.request.payload), typed)


def _fill_form(page: WidgetPage, response: Response, data: _Data) -> list[tuple[str, str]]:
    form = schema_of(page.request.payload).form
    if form is None:
        return [(EDITOR, json.dumps(data, indent=2))]
    return [
        (control_name(position), text)
        for position, field in enumerate(form.fields)
        for text in entry_of(field, data)
    ]


def _read_proposal(page: WidgetPage, typed: Form) -> _Data:
    return parse_json(typed.text("data"))


def _fill_proposal(page: WidgetPage, response: Response, data: _Data) -> list[tuple[str, str]]:
    if all(sender.action.id != response.action_id for sender in page.senders):
        return []
    return [("proposal", json.dumps({"actionId": response.action_id, "data": data}))]


_BUILT_IN = {
    REVIEW_WIDGET: _PageType("review.html", _read_review, _fill_review),
    FORM_WIDGET: _PageType("form.html", _read_form, _fill_form),
}
_FRAMED = _PageType("framed.html", _read_proposal, _fill_proposal)
