"""Filling in a form from a chat: in a dialog, or one field at a time on the card itself."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from gateway.core import posting
from gateway.core.cards.buttons import ButtonData, FormButton, FormCode
from gateway.core.cards.fitting import notice
from gateway.core.cards.forms import limits_line, progress_of
from gateway.core.kinds.base import OpenPage
from gateway.core.logic.edits import RequestForm, chat_form_of
from gateway.core.logic.placement import hides_values_in
from gateway.flows.answer_request import apply_answer
from gateway.frontends.chat.actions import CardAction
from gateway.infra.forms.fields import Field, FieldType, Form, UnreadableError, checksum, same
from gateway.infra.forms.filling import Entry, FormProgress, Values, entry_of, read_entries
from gateway.infra.forms.schemas import Schema
from gateway.infra.forms.showing import in_words, value_lines
from gateway.infra.text.wording import Words
from gateway.model.errors import EditRefusedError, InvalidDataError, RuleError
from gateway.model.responses import Draft, Filling
from gateway.ports.desk import MOST_PROMPT_CHOICES, Entries, Prompt, PromptField, Reaction, Shape
from gateway.ports.surface import Surface

_SHAPES = {
    FieldType.TEXT: Shape.LINE,
    FieldType.LONG_TEXT: Shape.PARAGRAPH,
    FieldType.NUMBER: Shape.LINE,  # we read it, since a platform would guess at 1,200
    FieldType.BOOLEAN: Shape.ONE,
    FieldType.DATE: Shape.DATE,
    FieldType.ONE_OF: Shape.ONE,
    FieldType.SEVERAL_OF: Shape.SEVERAL,
}


@dataclass(frozen=True, slots=True)
class FormAction(CardAction):
    request_form: RequestForm
    has_dialogs: bool

    @classmethod
    def of(cls, action: CardAction, surface: Surface) -> Self | None:
        """None if the card has no form."""
        form = chat_form_of(action.request)
        if form is None:
            return None
        txn, request, delivery, actor = action.txn, action.request, action.delivery, action.actor
        return cls(txn, request, delivery, actor, form, surface.has_dialogs)

    def press(self, code: FormCode) -> Reaction:
        """`presses.py` has already authorized the person."""
        if code.act is FormButton.APPROVE and self.request_form.is_edit:
            return self._approve_as_shown(code)
        if code.act is FormButton.OPEN:
            return self._open()
        if code.act is FormButton.DISCARD:
            self._show(None)
            return Reaction()
        progress = progress_of(self.request_form, self.own_draft())
        if progress is None:
            return self.refuse("forms.not_editing")
        if code.act is FormButton.SEND:
            has_seen_them = progress.has_seen_all and code.detail == checksum(progress.values)
            return self._send(progress.values) if has_seen_them else self._out_of_turn(progress)
        return self._press_on_field(progress, code)

    @property
    def awaits_free_text(self) -> bool:
        """Whether the card asks this person to reply with a field's text, which may be anything."""
        own = None if self.has_dialogs else progress_of(self.request_form, self.own_draft())
        field = own.field if own else None
        return field is not None and field.type in (FieldType.TEXT, FieldType.LONG_TEXT)

    def fill_field(self, text: str) -> Reaction | None:
        """None if the text is not for a field, and so is an ordinary reply."""
        draft = self.own_draft()
        shown = progress_of(self.request_form, self.shown_draft())
        if self.has_dialogs or (shown is None and draft.filling is None):
            return None
        # The text was meant for a field, so it must never become a reply that closes the request.
        self.authorize(self.request_form.verb)
        own = progress_of(self.request_form, draft)
        return replace(self._enter_text(own, shown, text), private=False)

    def submit(self, data: ButtonData, entries: Entries) -> Reaction | None:
        """None if the dialog was not the form's, and so holds an ordinary reply."""
        code, form = FormCode.parse(data.code), self.request_form.schema.form
        if code is None or form is None:
            return None
        self.authorize(self.request_form.verb)
        if code.detail != self.request_form.checksum:
            return self.refuse("forms.changed")
        try:
            values = _values_from(self.request_form.schema, form, entries)
        except InvalidDataError as error:
            errors, others = _errors_by_key(form, error)
            return replace(notice(others, refused=True), errors=errors)
        return self._send(values)

    def _approve_as_shown(self, code: FormCode) -> Reaction:
        if code.detail != self.request_form.checksum:
            return self.refuse("forms.changed")
        own = progress_of(self.request_form, self.own_draft())
        if own and not same(own.values, self.request_form.start):
            # They have made an edit, which this card was not showing.
            return self._out_of_turn(own)
        return self._send(self.request_form.start)

    def _open(self) -> Reaction:
        request_form, form = self.request_form, self.request_form.schema.form
        if form is None:
            return self.send_inbox_link(OpenPage())
        if self.has_dialogs:
            return Reaction(prompt=self._dialog(form))
        progress = progress_of(request_form, self.own_draft())
        if progress is None:
            schema, form_checksum = request_form.schema, request_form.checksum
            progress = FormProgress.begin(schema, form, form_checksum, at_the_end=True)
        self._show(progress.filling)
        return Reaction()

    def _dialog(self, form: Form) -> Prompt:
        say, edit = self.txn.say, self.request_form.is_edit
        code = FormCode(FormButton.DIALOG, detail=self.request_form.checksum)
        return Prompt(
            title=say("forms.dialog_title", edit=edit),
            submit=say("forms.dialog_submit", edit=edit),
            context=self.dialog_context(),
            fields=tuple(_prompt_field(key, it, form, say) for key, it in _keyed(form).items()),
            data=str(ButtonData(self.delivery.id, str(code))),
        )

    def _press_on_field(self, progress: FormProgress, code: FormCode) -> Reaction:
        if code.at > progress.filling.reached:
            return self._out_of_turn(progress)
        try:
            filling = _after_step(progress, code) if code.at < len(progress.form.fields) else None
        except UnreadableError as error:
            return notice(str(error), refused=True)
        if filling is None:
            return self.refuse("chat.unknown_button")
        self._show(filling)
        if hides_values_in(self.delivery.chat, self.request, self.txn.config):
            return notice("; ".join(value_lines(progress.form, filling.values)))
        return Reaction()

    def _enter_text(
        self, own: FormProgress | None, shown: FormProgress | None, text: str
    ) -> Reaction:
        """Text is accepted only for the field that both the card and its writer have reached."""
        if own is None and shown is None:
            self._show(None)
            return self.refuse("forms.changed")
        if own is None:
            return self.refuse("forms.not_editing")
        if shown is None or shown.filling.at != own.filling.at:
            return self._out_of_turn(own)
        if own.field is None:
            return self.refuse("forms.change_one")
        if not text.strip():
            return self.refuse("chat.text_only")
        try:
            self._show(own.enter(own.filling.at, (text,), spelled=True))
        except UnreadableError as error:
            return notice(str(error), refused=True)
        return Reaction()

    def _send(self, values: Values) -> Reaction:
        txn, request = self.txn, self.request
        try:
            after = apply_answer(txn, request, self.actor, self.request_form.response(values))
        except (EditRefusedError, InvalidDataError, RuleError) as error:
            return notice(error.message, refused=True)
        if after.pending and self.own_draft().filling:
            txn.chat_input.save_draft(request.id, self.actor.name, Draft())
            posting.redraw_all(txn, after)
        return self.confirm(after)

    def _out_of_turn(self, own: FormProgress) -> Reaction:
        """The card was not showing this person's draft, so show it and let them try again."""
        self._show(own.filling)
        return self.refuse("forms.out_of_turn")

    def _show(self, filling: Filling | None) -> None:
        """Save this person's draft, and show it on the card."""
        txn = self.txn
        txn.chat_input.save_draft(self.request.id, self.actor.name, Draft(filling=filling))
        txn.deliveries.save(replace(self.delivery, draft_by=self.actor.name))
        posting.redraw_all(txn, self.request)


def _after_step(progress: FormProgress, code: FormCode) -> Filling | None:
    at, field = code.at, progress.form.fields[code.at]
    match code.act:
        case FormButton.PICK if code.detail not in map(str, range(len(field.options))):
            return None
        case FormButton.PICK if field.type is FieldType.SEVERAL_OF:
            return progress.tick(at, int(code.detail))
        case FormButton.PICK:
            return progress.enter(at, (code.detail,))
        case FormButton.KEEP:
            return progress.keep(at)
        case FormButton.SKIP:
            return progress.enter(at, ())
        case FormButton.BACK:
            return progress.back_from(at)
        case FormButton.CHANGE:
            return progress.go_to(at)
    return None


# The dialog's fields


def _prompt_field(key: str, field: Field, form: Form, say: Words) -> PromptField:
    shape, entry = _SHAPES[field.type], entry_of(field, form.defaults)
    choices = tuple(option.label for option in field.options)
    if _is_typed_out(field):
        shape, choices = Shape.LINE, ()
        entry = (in_words(field, form.defaults[field.name]),) if entry else ()
    # What began as empty text may stay so.
    required = not field.may_be_blank and (not entry or bool(entry[0].strip()))
    hint = "\n".join(filter(None, (field.help, limits_line(field, say))))
    return PromptField(key, field.label, shape, hint, required, choices, entry)


def _values_from(schema: Schema, form: Form, entries: Mapping[str, Entry]) -> Values:
    """Raises `InvalidDataError`."""
    by_name = {field.name: entries[key] for key, field in _keyed(form).items() if key in entries}
    spelled = [field.name for field in form.fields if _is_typed_out(field)]
    return read_entries(schema, form, by_name, spelled)


def _errors_by_key(form: Form, error: InvalidDataError) -> tuple[dict[str, str], str]:
    """Each field's errors, and those that belong to no field."""
    keys = {field.name: key for key, field in _keyed(form).items()}
    by_key: dict[str, str] = {}
    for fault in error.faults:
        if fault.field in keys:
            by_key.setdefault(keys[fault.field], fault.message)
    return by_key, " ".join(str(fault) for fault in error.faults if fault.field not in keys)


def _keyed(form: Form) -> dict[str, Field]:
    return {f"f{position}": field for position, field in enumerate(form.fields)}


def _is_typed_out(field: Field) -> bool:
    """A field with more choices than a dialog can list gets a text box."""
    return len(field.options) > MOST_PROMPT_CHOICES
