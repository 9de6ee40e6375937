"""Approvals: an owner picks one of the asker's buttons.

An approval may also offer to be remembered, and may have values that its approver can edit.
"""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from gateway.core.kinds.base import (
    APPROVES,
    DENIES,
    OPENS,
    Choice,
    Controls,
    Kind,
    OpenPage,
    button_labels,
    fit_on_buttons,
    refuse_repeats,
)
from gateway.core.kinds.widgets import (
    as_pressed_on_its_page,
    check_all_is_shown,
    check_data,
    page_that_approves,
    widget_page,
)
from gateway.infra.forms.fields import Form, same
from gateway.infra.forms.schemas import Schema, load_schema
from gateway.infra.text.calls import call_line
from gateway.infra.text.escaping import exact, one_line, prose, shorten
from gateway.infra.text.units import duration_in_words
from gateway.infra.text.wording import Words
from gateway.model.capabilities import REQUEST_APPROVALS, Remember
from gateway.model.cards import Aside, Block, Quoted, Span, Style
from gateway.model.errors import (
    DataFault,
    InvalidDataError,
    InvalidInputError,
    InvalidResponseError,
)
from gateway.model.payload import Action, Call, Editable, Payload, Wording
from gateway.model.requests import Verb
from gateway.model.responses import Draft, Outcome, Response, Verdict
from gateway.model.risk import Risk

DEFAULT_ACTIONS = (
    Action(id="approve", label="Approve", style=Style.SUCCESS),
    Action(id="deny", label="Deny", style=Style.DANGER),
)
# The id of the gateway's own "Allow for 30 minutes", which approves too.
REMEMBER = "approve_and_remember"

CLAUDE_CODE = "claude-code"  # the `remember.key` of the Claude Code hook

_APPROVING_STYLES_BEST_FIRST = (Style.SUCCESS, Style.PRIMARY, None, Style.MUTED)
_MARKS = {Verdict.APPROVED: f"{APPROVES} ", Verdict.DENIED: f"{DENIES} "}
_VERBS = {Verdict.APPROVED: Verb.APPROVE, Verdict.DENIED: Verb.DENY, Verdict.ANSWERED: Verb.ANSWER}


class Approval(Kind):
    name = "approval"
    in_words = "approval"
    default_risk = Risk.MODERATE
    blocks_by_default = False
    for_owners = True
    takes_advice = True
    needs = REQUEST_APPROVALS
    fields = frozenset(
        {"actions", "call", "capability", "editable", "reason", "remember", "response_schema"}
    )

    def complete(self, payload: Payload) -> Payload:
        if not payload.title:
            raise InvalidInputError("An approval needs a title.", param="title")
        actions = _actions(payload)
        if any(action.id == REMEMBER for action in actions):
            raise InvalidInputError(f"The id {REMEMBER} is the gateway's own.", param="actions")
        if payload.response_schema is not None and not payload.has_widget:
            message = "An approval takes a responseSchema only if one of its actions has a widget."
            raise InvalidInputError(message, param="responseSchema")
        approving = approving_action(actions)
        if payload.editable:
            _check_editable(payload.editable, approving, payload.call is not None)
        if approving:
            check_all_is_shown(payload, approving, InvalidInputError)
        if payload.remember:
            if approving is None:
                message = "remember needs a button that approves, and none of these actions does."
                raise InvalidInputError(message, param="remember")
            length = timedelta(milliseconds=payload.remember.for_ms)
            label = f"Allow for {duration_in_words(length)}"
            actions += (Action(id=REMEMBER, label=label),)
        refuse_repeats((action.id for action in actions), "actions[{}].id")
        refuse_repeats((action.label for action in actions), "actions[{}].label")
        return payload.model_copy(update={"actions": actions})

    def allows(self, payload: Payload) -> tuple[Verb, ...]:
        given = set(verdicts_by_action(_actions(payload)).values())
        verbs = tuple(verb for verdict, verb in _VERBS.items() if verdict in given)
        return (*verbs, Verb.EDIT) if payload.editable else verbs

    def read(self, payload: Payload, response: Response) -> Outcome:
        actions = _actions(payload)
        action = next((action for action in actions if action.id == response.action_id), None)
        if action is None:
            ids = [action.id for action in actions]
            raise InvalidResponseError(
                f"An approval is answered with an actionId, one of: {', '.join(ids)}.",
                param="actionId" if response.answers is None else "answers",
                detail={"actions": ids},
            )
        if action.id == REMEMBER and response.data is not None:
            message = "Only a plain approval can be remembered. To send data, approve this once."
            raise InvalidResponseError(message, param="data")
        verdict = verdicts_by_action(actions)[action.id]
        if payload.editable and response.data is not None:
            _check_edit(payload.editable, response.data, verdict)
        if verdict is Verdict.APPROVED:
            check_all_is_shown(payload, action, InvalidResponseError)
            action = as_pressed_on_its_page(payload, action)
        outcome = Outcome(verdict=verdict, label=action.label, quote=response.note or None)
        review = check_data(payload, action, response.data)
        return review.narrow(outcome) if review and verdict is Verdict.APPROVED else outcome

    def content(self, payload: Payload, say: Words) -> tuple[Block, ...]:
        needed = tuple(
            Aside(say("grants.needs", capability=name, description=declared.description or ""))
            for name, declared in (payload.declared or {}).items()
        )
        about = (*_reason_blocks(payload, say), *needed)
        labels = [action.label for action in _actions(payload)]
        if fit_on_buttons(labels):
            return about
        lines = (f"{number}. {one_line(label)}" for number, label in enumerate(labels, 1))
        return (*about, Quoted((Span("\n".join(lines)),)))

    def controls(self, payload: Payload, draft: Draft, person: str | None, say: Words) -> Controls:
        actions = _actions(payload)
        verdicts = verdicts_by_action(actions)
        pages = pages_by_action(payload)
        marks = {name: _MARKS.get(verdict, "") for name, verdict in verdicts.items()}
        marks |= dict.fromkeys(pages, f"{OPENS} ")
        labels = button_labels([action.label for action in actions])
        choices = tuple(
            Choice(f"a{position}", marks[action.id] + label, action.style)
            for position, (action, label) in enumerate(zip(actions, labels, strict=True))
        )
        notes: tuple[Block, ...] = ()
        if payload.remember:
            notes = (Aside(remember_note(payload, say)),)
        if without_remember(payload).actions == DEFAULT_ACTIONS:
            return Controls(notes, (choices,))
        given = [verdicts[action.id] for action in actions if action.id not in pages]
        legend = say(
            "card.picks",
            approves=Verdict.APPROVED in given,
            denies=Verdict.DENIED in given,
            opens=payload.has_widget,
        )
        return Controls((Aside(legend), *notes), (choices,))

    def choose(
        self, payload: Payload, draft: Draft, code: str, say: Words
    ) -> Response | OpenPage | None:
        for position, action in enumerate(_actions(payload)):
            if code == f"a{position}":
                page = pages_by_action(payload).get(action.id)
                return Response(action_id=action.id) if page is None else widget_page(page)
        return None


class AdmissionKind(Approval):
    """The gateway's own approval: whether a bot may stay in a chat that someone added it to."""

    name = "admission"
    in_words = "admission"
    askable = False


def approving_action(actions: Sequence[Action]) -> Action | None:
    """The one button that gives `approved`. "Keep" beside a red "Delete" is not one."""
    for style in _APPROVING_STYLES_BEST_FIRST:
        styled = [action for action in actions if action.style is style and action.id != REMEMBER]
        if len(styled) > 1:
            return None
        if styled:
            says_yes = style in (Style.SUCCESS, Style.PRIMARY) or styled[0].id == "approve"
            return styled[0] if says_yes else None
    return None


def denying_action(actions: Sequence[Action]) -> Action | None:
    """The one button that gives `denied`."""
    dangerous = [action for action in actions if action.style is Style.DANGER]
    return dangerous[0] if len(dangerous) == 1 else None


def verdicts_by_action(actions: Sequence[Action]) -> dict[str, Verdict]:
    verdicts = dict.fromkeys((action.id for action in actions), Verdict.ANSWERED)
    if approving := approving_action(actions):
        verdicts[approving.id] = Verdict.APPROVED
    if REMEMBER in verdicts:
        verdicts[REMEMBER] = Verdict.APPROVED
    if denying := denying_action(actions):
        verdicts[denying.id] = Verdict.DENIED
    return verdicts


def pages_by_action(payload: Payload) -> dict[str, int]:
    """For each button that opens a widget instead of deciding, the position of that widget."""
    actions = _actions(payload)
    pages = {action.id: position for position, action in enumerate(actions) if action.widget}
    approving = approving_action(actions)
    if approving and (page := page_that_approves(payload, approving)) is not None:
        pages[approving.id] = page
    return pages


def without_remember(payload: Payload) -> Payload:
    if payload.remember is None:
        return payload
    actions = tuple(action for action in _actions(payload) if action.id != REMEMBER)
    return payload.model_copy(update={"remember": None, "actions": actions})


def allowed_call(wording: Wording, remember: Remember) -> Call | None:
    """The call that a remembered approval covers.

    Claude Code describes a shell command in new words each time. Nothing runs those words, so they
    are left out.
    """
    call = wording.call
    if call is None or (remember.key, call.name) != (CLAUDE_CODE, "Bash"):
        return call
    command, description = call.arguments.get("command"), call.arguments.get("description")
    if not (isinstance(command, str) and command.strip() and isinstance(description, str)):
        return call
    others = {name: value for name, value in call.arguments.items() if name != "description"}
    return call.model_copy(update={"arguments": others})


def remember_note(payload: Payload, say: Words) -> str:
    """The note under the buttons. The last button is the one that remembers."""
    assert payload.remember
    assert payload.actions
    any_description = allowed_call(payload, payload.remember) != payload.call
    return say("grants.remembers", label=payload.actions[-1].label, any_description=any_description)


def what_it_allows(payload: Payload, remember: Remember) -> str:
    """A line for the grant's row, which may outlive the request."""
    call = allowed_call(payload, remember)
    detail = call_line(call) if call else payload.operation or payload.message or ""
    parts = (one_line(payload.headline), one_line(exact(shorten(detail, 300))))
    return " · ".join(filter(None, parts))


def schema_of_edits(editable: Editable) -> Schema:
    return load_schema(editable.values_schema, "editable.schema")


def form_to_show(editable: Editable) -> Form | None:
    form = schema_of_edits(editable).form
    return form.with_values_in_labels() if form else None


def _actions(payload: Payload) -> tuple[Action, ...]:
    return payload.actions or DEFAULT_ACTIONS


def _reason_blocks(payload: Payload, say: Words) -> tuple[Block, ...]:
    reason = prose(payload.reason or "").strip()
    return (Aside(say("comments.reason_given")), Quoted((Span(reason),))) if reason else ()


def _check_editable(editable: Editable, approving: Action | None, has_call: bool) -> None:
    if approving is None:
        message = "editable needs a button that approves, and none of these actions does."
        raise InvalidInputError(message, param="editable")
    schema = schema_of_edits(editable)
    if schema.has_secret:
        message = (
            "editable.schema has a secret (writeOnly or format: password), but a card shows "
            "every editable value. Leave it out, and ask for it in an input."
        )
        raise InvalidInputError(message, param="editable.schema")
    if faults := schema.faults(editable.values):
        values = "call.arguments" if has_call else "editable.values"
        message = f"{values} does not fit editable.schema. {faults[0]}"
        raise InvalidInputError(message, param="editable" if has_call else values)


def _check_edit(editable: Editable, data: Mapping[str, Any], verdict: Verdict) -> None:
    if verdict is not Verdict.APPROVED:
        message = "Edited values go only with the action that approves."
        raise InvalidResponseError(message, param="data")
    schema = schema_of_edits(editable)
    fixed = [
        DataFault((name,), "This cannot be changed.")
        for name in schema.read_only
        if not same(data.get(name), editable.values.get(name))
    ]
    if faults := [*fixed, *schema.faults(data)]:
        raise InvalidDataError(faults)
