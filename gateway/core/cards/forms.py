"""A request's form on its card: the button that opens it or, with no dialogs, each of its steps."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gateway.core.cards.buttons import FormButton, FormCode
from gateway.core.cards.fitting import shorten_lines
from gateway.core.kinds import KINDS
from gateway.core.kinds.approval import form_to_show
from gateway.core.kinds.base import (
    APPROVES,
    TICKED,
    UNTICKED,
    Choice,
    Controls,
    button_labels,
    fit_on_buttons,
)
from gateway.core.logic.edits import RequestForm, chat_form_of, edit_of
from gateway.infra.forms.fields import Field, FieldType, checksum
from gateway.infra.forms.filling import FormProgress, entry_of, positions_of
from gateway.infra.forms.parsing import write_number
from gateway.infra.forms.showing import Change, change_lines, changes, in_words, value_lines
from gateway.infra.text.escaping import exact, one_line, shorten
from gateway.infra.text.wording import Words
from gateway.model.cards import Aside, Block, Code, Quoted, Said, Span, Style
from gateway.model.payload import MOST_CHOICES
from gateway.model.requests import Request
from gateway.model.responses import Draft, Response

_LONGEST_LISTING = 600
_LONGEST_EDIT_LINE = 200

# These blocks are never cut to make a card fit, so they keep themselves short.
_LONGEST_LIST = 1200
_LONGEST_TEXT = 300
_LONGEST_ON_A_BUTTON = 20  # with the words before it, a phone shows this much


def editable_values(request: Request, say: Words) -> Iterator[Block]:
    editable, edit = request.payload.editable, edit_of(request)
    if editable is None or edit is None:
        return
    if edit.values and request.payload.call is None:  # a call shows them as its arguments
        yield Aside(say("forms.values", edited=edit.by is not None))
        yield Code(exact("\n".join(value_lines(form_to_show(editable), edit.values))))
    if edit.by:
        yield Said.bold(say("forms.edited_by", by=edit.by))
        yield Code(exact("\n".join(change_lines(edit.changes))))


def edit_line(request: Request, say: Words) -> str | None:
    """Who edited what, to stand beside a title that may still name the old values."""
    edit = edit_of(request)
    if edit is None or edit.by is None:
        return None
    brief = (f"{_brief(it.label)}: {_brief(it.before)} → {_brief(it.after)}" for it in edit.changes)
    return f"{say('forms.edited_by', by=edit.by)} {shorten('; '.join(brief), _LONGEST_EDIT_LINE)}"


def limits_line(field: Field, say: Words) -> str:
    """What a field takes, for every surface to show before it is filled in. It may be empty."""
    limits = field.limits
    numbers = {
        "least": limits.least,
        "most": limits.most,
        "above": limits.above,
        "below": limits.below,
        "step": limits.step,
    }
    written = {name: None if it is None else write_number(it) for name, it in numbers.items()}
    line = say(
        "forms.limits", type=field.type.value, whole=limits.whole, example=field.example, **written
    )
    return shorten(line, _LONGEST_TEXT)


def progress_of(request_form: RequestForm, draft: Draft) -> FormProgress | None:
    """Where a person is in the form. An edit is under way only if they began it on these values."""
    form, filling = request_form.schema.form, draft.filling
    if form is None:
        return None
    if filling and filling.checksum == request_form.checksum:
        return FormProgress(request_form.schema, form, filling)
    if request_form.is_edit:
        return None
    return FormProgress.begin(request_form.schema, form, request_form.checksum, at_the_end=False)


def controls_of(
    request: Request,
    draft: Draft,
    person: str | None,
    has_dialogs: bool,
    say: Words,
    *,
    hides_values: bool,
) -> Controls:
    """Its kind's controls, together with those of its form if it has one."""
    own = KINDS[request.kind].controls(request.payload, draft, person, say)
    request_form = chat_form_of(request)
    if request_form is None:
        return own
    if not has_dialogs and (progress := progress_of(request_form, draft)):
        filler = person if draft.filling else None
        step = _step_controls(request_form, progress, filler, say, hides_values)
        # Mid-edit, a plain Approve would leave it unclear which values it meant.
        return step if request_form.is_edit else _joined(step, own)
    in_chat = request_form.schema.form is not None
    label = say("forms.open", edit=request_form.is_edit, in_chat=in_chat)
    open_button = Choice(
        str(FormCode(FormButton.OPEN)), label, None if request_form.is_edit else Style.PRIMARY
    )
    opening = Controls(tuple(_about(request_form, say)), ((open_button,),))
    if request_form.is_edit:
        return _joined(_with_checksum(request, own, request_form, say), opening)
    return _joined(opening, own)


def _brief(text: str) -> str:
    return shorten(one_line(exact(text)), 40)


def _about(request_form: RequestForm, say: Words) -> Iterator[Block]:
    form = request_form.schema.form
    if form is None:
        yield Aside(say("forms.inbox_only", edit=request_form.is_edit))
    elif not request_form.is_edit:
        yield Aside(say("forms.asks_for"))
        labels = ", ".join(field.label for field in form.fields)
        yield Quoted((Span(shorten(labels, _LONGEST_LISTING)),))


def _with_checksum(
    request: Request, own: Controls, request_form: RequestForm, say: Words
) -> Controls:
    """The kind's controls, with Approve tied to the values that this drawing of the card shows."""
    edit = edit_of(request)

    def with_checksum(choice: Choice) -> Choice:
        meaning = KINDS[request.kind].choose(request.payload, Draft(), choice.code, say)
        if meaning != Response(action_id=request_form.approves_with):
            return choice
        label = _approving_label(edit.changes, say) if edit and edit.changes else choice.label
        code = FormCode(FormButton.APPROVE, detail=request_form.checksum)
        return replace(choice, code=str(code), label=label)

    return replace(own, choices=tuple(tuple(map(with_checksum, group)) for group in own.choices))


def _joined(first: Controls, second: Controls) -> Controls:
    blocks, choices = first.blocks + second.blocks, first.choices + second.choices
    return Controls(blocks, choices, first.footer or second.footer)


def _step_controls(
    request_form: RequestForm,
    progress: FormProgress,
    person: str | None,
    say: Words,
    hides_values: bool,
) -> Controls:
    if progress.field is None:
        return _summary_step(request_form, progress, person, say, hides_values)
    field, at = progress.field, progress.filling.at
    heading = say(
        "forms.step",
        step=at + 1,
        steps=len(progress.form.fields),
        person=person,
        edit=request_form.is_edit,
    )
    hidden = Aside(say("private.values_hidden"))
    current = (hidden,) if hides_values else tuple(_current_value(field, progress, say))
    blocks = (Said.bold(heading), _question(field, say), *current)
    choices = (
        _options(field, progress, hides_values),
        (*_navigation(field, progress, say), *_discard_button(request_form, say)),
    )
    footer = say("forms.how", type=field.type.value, has_buttons=bool(choices[0]))
    return Controls(blocks, tuple(filter(None, choices)), footer)


def _question(field: Field, say: Words) -> Quoted:
    lines = list(filter(None, (shorten(field.help, _LONGEST_TEXT), limits_line(field, say))))
    labels = [option.label for option in field.options]
    if len(labels) > MOST_CHOICES:
        lines.append(shorten(", ".join(labels), _LONGEST_LIST))
    elif not fit_on_buttons(labels):
        lines.append(_listed([f"{number}. {label}" for number, label in enumerate(labels, 1)]))
    rest = [Span("\n" + "\n".join(lines))] if lines else []
    return Quoted((Span(field.label, bold=True), *rest))


def _current_value(field: Field, progress: FormProgress, say: Words) -> Iterator[Block]:
    if entry_of(field, progress.values):
        value = one_line(in_words(field, progress.values[field.name]))
        yield Quoted((Span(f"{say('forms.current')} {shorten(value, _LONGEST_TEXT)}"),))


def _options(field: Field, progress: FormProgress, hides_values: bool) -> tuple[Choice, ...]:
    if not 0 < len(field.options) <= MOST_CHOICES:
        return ()
    labels = button_labels([option.label for option in field.options])
    if field.type is FieldType.SEVERAL_OF and not hides_values:
        ticked = positions_of(field, progress.values.get(field.name))
        labels = [f"{TICKED if n in ticked else UNTICKED} {it}" for n, it in enumerate(labels)]
    return tuple(
        Choice(str(FormCode(FormButton.PICK, progress.filling.at, str(position))), label)
        for position, label in enumerate(labels)
    )


def _navigation(field: Field, progress: FormProgress, say: Words) -> Iterator[Choice]:
    at, has_value = progress.filling.at, bool(entry_of(field, progress.values))
    if at or progress.has_seen_all:
        yield Choice(str(FormCode(FormButton.BACK, at)), say("forms.back"))
    if field.type is FieldType.SEVERAL_OF:
        yield Choice(str(FormCode(FormButton.KEEP, at)), say("buttons.done"), Style.PRIMARY)
        return
    if field.may_be_blank:
        yield Choice(str(FormCode(FormButton.SKIP, at)), say("forms.skip", has_value=has_value))
    if has_value:
        yield Choice(str(FormCode(FormButton.KEEP, at)), say("forms.keep"), Style.PRIMARY)


def _summary_step(
    request_form: RequestForm,
    progress: FormProgress,
    person: str | None,
    say: Words,
    hides_values: bool,
) -> Controls:
    """The last step, which shows every value before it is sent."""
    form, values = progress.form, progress.values
    if request_form.is_edit:
        lines = change_lines(changes(form, request_form.start, values))
    elif hides_values:
        lines = [
            f"{it.label}: {say('private.given')}" for it in form.fields if entry_of(it, values)
        ]
    else:
        lines = [f"{it.label}: {in_words(it, values.get(it.name))}" for it in form.fields]
    heading = say("forms.last_look", edit=request_form.is_edit, person=person, changed=bool(lines))
    blocks: list[Block] = [Said.bold(heading)]
    if lines:
        blocks.append(Quoted((Span(_listed(lines)),)))
    labels = button_labels([field.label for field in form.fields])
    fields = tuple(
        Choice(str(FormCode(FormButton.CHANGE, at)), f"✏️ {label}")
        for at, label in enumerate(labels)
    )
    send = str(FormCode(FormButton.SEND, detail=checksum(values)))
    last = [Choice(send, say("forms.send"), Style.PRIMARY)]
    if request_form.is_edit:
        label = _approving_label(changes(form, request_form.start, values), say)
        last = [Choice(send, label, Style.SUCCESS)] if lines else []
    choices = (fields, (*last, *_discard_button(request_form, say)))
    return Controls(tuple(blocks), choices, say("forms.change_one"))


def _discard_button(request_form: RequestForm, say: Words) -> Iterator[Choice]:
    """Every step of an edit has it, so that one owner's edit never keeps another from deciding."""
    if request_form.is_edit:
        yield Choice(str(FormCode(FormButton.DISCARD)), say("forms.discard"))


def _approving_label(edits: Sequence[Change], say: Words) -> str:
    """Edits are named whole or only counted, since part of a value would read as another."""
    named = "; ".join(f"{edit.label}: {edit.after}" for edit in edits)
    fits = len(named) <= _LONGEST_ON_A_BUTTON and fit_on_buttons([named])
    return f"{APPROVES} {say('forms.approve', named=named if fits else None, count=len(edits))}"


def _listed(lines: Sequence[str]) -> str:
    return shorten_lines([one_line(line) for line in lines], _LONGEST_LIST)
