"""Drawing a card from what is stored, to fit the platform that will show it.

`asked_blocks` lists the request's own fields. `_open_card` and `_closed_card` list the lines that
go round them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from gateway.core.cards.buttons import (
    CANCEL,
    ESCALATE,
    SEND_LINK,
    ButtonData,
    TextButton,
    reply_code,
)
from gateway.core.cards.forms import controls_of, editable_values
from gateway.core.cards.lines import (
    deadline_blocks,
    failure_blocks,
    headline,
    origin_blocks,
    outcome_details,
    outcome_line,
    stand_in_card,
)
from gateway.core.cards.moves import move_blocks, move_line
from gateway.core.cards.votes import advice_so_far, approvals_so_far, backup_blocks
from gateway.core.kinds import KINDS, denial_of
from gateway.core.kinds.base import DENIES, Choice, Controls
from gateway.core.logic.edits import current_call, edit_of
from gateway.core.logic.placement import hides_values_in, is_direct, person_of_dm
from gateway.core.logic.tiers import may_escalate
from gateway.features.claims.cards import follow_up_blocks
from gateway.features.clarifications.cards import as_shown_in, closing_note_blocks
from gateway.features.comments.logic import invites_a_secret
from gateway.features.comments.replies import takes_text_as_answer
from gateway.features.evidence.cards import (
    attachment_blocks,
    inbox_link_blocks,
    link_blocks,
    too_long_blocks,
)
from gateway.features.evidence.logic import Excerpt, LongText
from gateway.features.evidence.model import CardFile
from gateway.features.mentions.cards import waiting_blocks
from gateway.features.revisions.cards import revision_blocks
from gateway.features.teams.cards import withdrawn_card
from gateway.infra.text.calls import call_text
from gateway.infra.text.escaping import exact, one_line, shorten
from gateway.infra.text.markdown import markdown_spans, plain_spans
from gateway.infra.text.wording import Words
from gateway.model.cards import (
    Aside,
    Block,
    Button,
    Card,
    Code,
    Quoted,
    Said,
    Source,
    Span,
    Style,
)
from gateway.model.chats import CardDelivery
from gateway.model.jobs import Job
from gateway.model.payload import Payload
from gateway.model.requests import Request, Resolution
from gateway.model.responses import Draft
from gateway.model.settings import Config
from gateway.ports.surface import Surface

# An open card leaves this much room, so that what it showed whole stays whole when it closes,
# and when its result comes.
_ROOM_TO_CLOSE = (Said.bold("x" * 250), Quoted((Span("x" * 550),)))


@dataclass(frozen=True, slots=True)
class Drawn:
    card: Card
    files: tuple[CardFile, ...] = ()  # to be sent first


@dataclass(frozen=True, slots=True)
class Composer:
    request: Request
    delivery: CardDelivery
    draft: Draft
    surface: Surface
    config: Config
    say: Words
    converses: bool  # the reply that answers it would start a turn
    failing: Sequence[Job]  # the request's hooks and callback

    def draw(self) -> Drawn:
        if self.delivery.withdrawn:
            return Drawn(withdrawn_card(self.request, self.delivery, self.config, self.say))
        if self.delivery.destination.waits_for:
            is_live = self.request.pending and self.delivery.stage == self.request.stage
            return Drawn(stand_in_card(self.delivery, is_live, self.config, self.say))
        for excerpt in self._ever_shorter():
            warning = too_long_blocks(excerpt.files, self.delivery, self.say)
            if self._fits(card := self._card((*excerpt.blocks, *warning))):
                break
        return Drawn(card, (*(self.request.payload.attachments or ()), *excerpt.files))

    def _ever_shorter(self) -> Iterator[Excerpt]:
        # Room that closing frees must not make a card show more than was on it when it was decided.
        stay_cut: set[str] = set()
        if self.delivery.files and not self.request.pending:
            stay_cut = self._long_text().keys_among([file.key for file in self.delivery.files])
        if not stay_cut:
            yield Excerpt(tuple(asked_blocks(self.request, self.say)))
            # A platform may allow the words, but not so many changes of style.
            yield Excerpt(tuple(asked_blocks(self.request, self.say, styled=False)))
        yield from self._long_text().ever_shorter(stay_cut)

    def _long_text(self) -> LongText:
        asked = tuple(asked_blocks(self.request, self.say, styled=False))
        return LongText(asked, self.request.id, self.say)

    def _fits(self, card: Card) -> bool:
        if self.request.pending:
            card = replace(card, blocks=card.blocks + _ROOM_TO_CLOSE)
        return self.surface.fits(card)

    @property
    def _headline(self) -> str:
        return headline(self.request, self.say)

    def _card(self, asked: tuple[Block, ...]) -> Card:
        request, say = self.request, self.say
        body = (
            *asked,
            *self._redaction(),
            *attachment_blocks(request, self.delivery, say),
            *origin_blocks(request, self.delivery.destination, say),
            *inbox_link_blocks(request, self.config.server, say),
        )
        if request.resolution:
            return self._closed_card(body, request.resolution)
        if self.delivery.stage != request.stage:
            return self._passed_on_card(body)
        return self._open_card(body)

    def _closed_card(self, body: tuple[Block, ...], resolution: Resolution) -> Card:
        request, say, timezone = self.request, self.say, self.config.timezone
        heading = outcome_line(resolution, say, request.lapsed)
        shown = as_shown_in(self.delivery.chat, request, resolution, self.config)
        blocks = (
            Aside(KINDS[request.kind].in_words.capitalize()),
            *body,
            Said.bold(heading),
            *outcome_details(shown, timezone, say),
            *closing_note_blocks(request, say, self.config),
            *follow_up_blocks(request, timezone, say),
            *failure_blocks(self.failing, say),
        )
        return Card(f"{heading}: {self._headline}", blocks)

    def _passed_on_card(self, body: tuple[Block, ...]) -> Card:
        moved = move_line(self.request, self.say, has_reason=False)
        heading = moved or self.say("card.passed_on")
        blocks = (
            *body,
            *approvals_so_far(self.request, self.say),
            Said.bold(heading),
        )
        return Card(f"{heading} {self._headline}", blocks)

    def _open_card(self, body: tuple[Block, ...]) -> Card:
        request, say = self.request, self.say
        heading = say("card.heading", kind=KINDS[request.kind].in_words)
        controls = self._with_personal_link(
            controls_of(
                request,
                self.draft,
                self.delivery.draft_by,
                self.surface.has_dialogs,
                say,
                hides_values=hides_values_in(self.delivery.chat, request, self.config),
            )
        )
        blocks = (
            Said.bold(heading),
            *body,
            *move_blocks(request, say),
            *deadline_blocks(request, self.config, say),
            *backup_blocks(request, person_of_dm(self.delivery.chat, self.config), say),
            *approvals_so_far(request, say),
            *waiting_blocks(self.delivery.awaited, say),
            *controls.blocks,
            self._footer(controls),
        )
        return Card(f"{heading}: {self._headline}", blocks, self._buttons(controls))

    def _with_personal_link(self, controls: Controls) -> Controls:
        link = KINDS[self.request.kind].personal_link(self.request.payload)
        if link is None:
            return controls
        if is_direct(self.delivery.chat, self.config):
            return replace(controls, blocks=(*controls.blocks, Said((Span(link, link=True),))))
        button = Choice(SEND_LINK, self.say("private.send_link"), Style.PRIMARY)
        return replace(controls, choices=(*controls.choices, (button,)))

    def _redaction(self) -> Iterator[Block]:
        if hidden := self.request.payload.hidden_characters:
            yield Said((Span(self.say("card.redacted", characters=hidden)),))

    @property
    def _is_at_its_last_step(self) -> bool:
        return self.draft.step + 1 >= len(self.request.payload.questions or ())

    def _footer(self, controls: Controls) -> Aside:
        how = "reply"
        if self.surface.flat_threads:
            how = "button" if self.delivery.chat.thread else "thread"
        footer = self.say(
            "card.footer",
            **KINDS[self.request.kind].facts,
            allow_reply=takes_text_as_answer(self.request),
            takes_comments=not invites_a_secret(self.request),
            has_choices=bool(controls.choices),
            how=how,
            converses=self.converses and self._is_at_its_last_step,
        )
        return Aside(controls.footer or footer)

    def _buttons(self, controls: Controls) -> tuple[tuple[Button, ...], ...]:
        payload = self.request.payload
        ours = []
        if may_escalate(self.request, self.config):
            ours.append(Choice(ESCALATE, self.say("buttons.escalate")))
        if payload.cancellable:
            ours.append(Choice(CANCEL, self.say("buttons.cancel")))
        groups = filter(None, (*controls.choices, tuple(self._text_buttons()), ours))
        return tuple(tuple(map(self._button, group)) for group in groups)

    def _text_buttons(self) -> Iterator[Choice]:
        request, say = self.request, self.say
        if denial_of(request):
            yield Choice(TextButton.REASON, f"{DENIES} {say('buttons.deny_with_reason')}")
        if request.payload.answers_questions:
            yield Choice(TextButton.ASK, say("buttons.ask"))
        if not self.surface.flat_threads:
            return
        # Other cards may share the thread, and then only a button can say which one is meant.
        if takes_text_as_answer(request):
            yield Choice(reply_code(self.draft.step), say("buttons.reply"))
        elif not invites_a_secret(request):
            yield Choice(TextButton.COMMENT, say("buttons.comment"))

    def _button(self, choice: Choice) -> Button:
        data = ButtonData(self.delivery.id, choice.code)
        return Button(shorten(choice.label, 40), str(data), choice.style)


def asked_blocks(request: Request, say: Words, styled: bool = True) -> Iterator[Block]:
    """What a person must have seen before deciding."""
    payload = request.payload
    yield from advice_so_far(request, say)
    yield from _title_and_message(payload, styled)
    yield from _call_and_operation(request, say)
    yield from editable_values(request, say)
    yield from KINDS[request.kind].content(payload, say)
    yield from link_blocks(request.context.links or (), say)
    if payload.tags:  # they choose the hooks that an answer sets off
        yield Aside(say("card.tags"))
        yield Quoted((Span(", ".join(map(one_line, payload.tags))),))
    if payload.revision:
        yield from revision_blocks(payload.revision, say)


def _call_and_operation(request: Request, say: Words) -> Iterator[Block]:
    call, edit = current_call(request), edit_of(request)
    called, operation = call_text(call) if call else "", request.payload.operation or ""
    if called:
        yield Code(exact(called), Source("call", called))
    if exact(operation).strip():
        if edit and edit.by:
            yield Aside(say("forms.operation_before_edit"))
        yield Code(exact(operation), Source("operation", operation))
    if exact(called + operation) != called + operation:
        yield Aside(say("card.escapes"))


def _title_and_message(payload: Payload, styled: bool) -> Iterator[Quoted]:
    """Unstyled, they are two blocks, so that each can be cut by itself."""
    read = markdown_spans if styled and payload.parse_mode == "markdown" else plain_spans
    message = read(payload.message or "")
    title = one_line(payload.title or "")
    if title and message and styled:
        yield Quoted((Span(title, bold=True), Span("\n"), *message))
        return
    if title:
        yield Quoted((Span(title, bold=True),), Source("title", payload.title or ""))
    if message:
        yield Quoted(message, Source("message", payload.message or ""))
