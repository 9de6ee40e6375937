"""Questions: one to four, asked in turn on one card."""

from collections.abc import Sequence

from gateway.core.kinds.base import (
    TICKED,
    UNTICKED,
    Choice,
    Controls,
    Kind,
    Progress,
    button_labels,
    fit_on_buttons,
    refuse_repeats,
)
from gateway.infra.text.escaping import one_line, prose, shorten
from gateway.infra.text.wording import Words
from gateway.model.cards import Block, Quoted, Said, Source, Span, Style
from gateway.model.errors import InvalidInputError, InvalidResponseError
from gateway.model.payload import MOST_CHOICES, Payload, Question
from gateway.model.requests import Verb
from gateway.model.responses import Answer, Draft, Outcome, Response, Verdict
from gateway.model.risk import Risk

_DONE = "done"

LooseAnswer = str | Sequence[str | Sequence[str]]


class Questions(Kind):
    name = "question"
    in_words = "question"
    default_risk = Risk.SAFE
    blocks_by_default = True
    for_owners = False
    takes_advice = True
    fields = frozenset({"questions"})

    def complete(self, payload: Payload) -> Payload:
        if not payload.questions:
            raise InvalidInputError("A question needs 1 to 4 questions.", param="questions")
        questions = tuple(
            _completed(question, payload.allow_reply, f"questions[{position}]")
            for position, question in enumerate(payload.questions)
        )
        return payload.model_copy(update={"questions": questions})

    def allows(self, payload: Payload) -> tuple[Verb, ...]:
        return (Verb.ANSWER,)

    def read(self, payload: Payload, response: Response) -> Outcome:
        questions, answers = _questions(payload), response.answers or ()
        if len(answers) != len(questions):
            raise InvalidResponseError(
                f"This takes answers: a list of {len(questions)}, in the order of its questions.",
                param="answers" if response.action_id is None else "actionId",
            )
        for position, (question, answer) in enumerate(zip(questions, answers, strict=True)):
            _check_answer(question, answer, payload.allow_reply, f"answers[{position}]")
        said = list(map(answers_in_words, questions, answers))
        if len(said) > 1:
            return Outcome(verdict=Verdict.ANSWERED, label="Answered", quote=_numbered(said))
        one_button = len(answers[0].selected or ()) == 1
        label = said[0] if one_button else "Answered"
        return Outcome(verdict=Verdict.ANSWERED, label=label, quote=said[0])

    def content(self, payload: Payload, say: Words) -> tuple[Block, ...]:
        questions = _questions(payload)
        if len(questions) == 1:
            return (_quote(questions[0], ""),)
        return tuple(_quote(question, f"Q{n}. ") for n, question in enumerate(questions, 1))

    def controls(self, payload: Payload, draft: Draft, person: str | None, say: Words) -> Controls:
        questions = _questions(payload)
        question = questions[draft.step]
        blocks: list[Block] = []
        progress = say(
            "card.progress",
            step=draft.step + 1,
            steps=len(questions),
            person=person if draft != Draft() else None,
            multi_select=question.multi_select,
        )
        if progress:
            blocks.append(Said.bold(progress))
        if draft.answers:
            so_far = map(answers_in_words, questions, draft.answers)
            lines = [shorten(one_line(said), 80) for said in so_far]
            blocks.append(Quoted((Span(_numbered(lines)),)))
        return Controls(tuple(blocks), _choices(question, draft, say))

    def choose(
        self, payload: Payload, draft: Draft, code: str, say: Words
    ) -> Response | Progress | None:
        button = _buttons(payload).get(code)
        if button is None:
            return None
        step, option = button
        if step > draft.step:
            return _out_of_turn(draft, say)
        question = _questions(payload)[step]
        if not question.multi_select and option is not None:
            return _with_answer(payload, draft, step, Answer(selected=(option,)), say)
        ticked = set(draft.ticked if step == draft.step else draft.answers[step].selected or ())
        if option is not None:
            ticked ^= {option}
        in_order = tuple(o.key for o in question.options or () if o.key in ticked)
        if option is None and in_order:
            return _with_answer(payload, draft, step, Answer(selected=in_order), say)
        return Progress(
            Draft(answers=draft.answers[:step], ticked=in_order),
            say("chat.ticked", labels=_labels_of(question, in_order)),
            accepted=option is not None,
        )

    def read_text_reply(
        self, payload: Payload, draft: Draft, step: int, text: str, say: Words
    ) -> Response | Progress:
        if step > draft.step:
            return _out_of_turn(draft, say)
        return _with_answer(payload, draft, step, Answer(text=text), say)


def answers_in_words(question: Question, answer: Answer) -> str:
    return answer.text or ", ".join(_labels_of(question, answer.selected or ()))


def read_loose_answer(payload: Payload, loose: LooseAnswer) -> Response:
    """Read what an agent says: text, or options by id or label; a list for several questions."""
    questions = payload.questions or ()
    if not questions:
        message = (
            "Only a question can be answered this way. "
            "For a form, send its data to POST /v1/requests/{hitlId}/answer."
        )
        raise InvalidResponseError(message, param="answer")
    parts: Sequence[LooseAnswer] = [loose] if len(questions) == 1 else loose
    if isinstance(parts, str) or len(parts) != len(questions):
        raise InvalidResponseError(
            f"There are {len(questions)} questions, so answer must be a list of that many.",
            param="answer",
        )
    return Response(answers=tuple(map(_loose_answer, questions, parts)))


def _questions(payload: Payload) -> tuple[Question, ...]:
    return payload.questions or ()


def _completed(question: Question, allow_reply: bool, param: str) -> Question:
    if not question.options:
        if question.multi_select:
            message = f"{param}.multiSelect needs options to select from."
            raise InvalidInputError(message, param=f"{param}.multiSelect")
        if not allow_reply:
            message = f"{param} has no options, so only a reply can answer it. Drop allowReply."
            raise InvalidInputError(message, param="allowReply")
        return question.model_copy(update={"options": None})
    refuse_repeats((option.label for option in question.options), param + ".options[{}].label")
    refuse_repeats((option.key for option in question.options), param + ".options[{}].id")
    options = tuple(option.model_copy(update={"id": option.key}) for option in question.options)
    return question.model_copy(update={"options": options})


def _check_answer(question: Question, answer: Answer, allow_text: bool, param: str) -> None:
    ids = [option.key for option in question.options or ()]
    if fault := _fault(question, ids, answer, allow_text):
        raise InvalidResponseError(f"{param} {fault}.", param=param, detail={"options": ids})


def _fault(question: Question, ids: list[str], answer: Answer, allow_text: bool) -> str | None:
    if answer.text is not None and answer.selected is None:
        if not allow_text:
            return f"must select from {', '.join(ids)}, as this request takes no typed reply"
        return None if answer.text.strip() else "is blank"
    if answer.selected is None or answer.text is not None:
        return "needs exactly one of selected and text"
    if not ids:
        return "needs text, as the question has no options"
    if not set(answer.selected) <= set(ids):
        return f"must select from {', '.join(ids)}"
    if len(set(answer.selected)) < len(answer.selected):
        return "selects an option twice"
    if question.multi_select:
        return None if answer.selected else "must select at least one option"
    return None if len(answer.selected) == 1 else "must select exactly one option"


def _labels_of(question: Question, ids: Sequence[str]) -> list[str]:
    return [option.label for option in question.options or () if option.key in ids]


def _numbered(answers: list[str]) -> str:
    return "\n".join(f"Q{number}. {answer}" for number, answer in enumerate(answers, 1))


def _quote(question: Question, number: str) -> Quoted:
    header = f"{one_line(question.header)}: " if question.header else ""
    spans = [Span(f"{number}{header}{prose(question.question).strip()}", bold=True)]
    options = question.options or ()
    on_buttons = fit_on_buttons([option.label for option in options])
    if not on_buttons or any(option.description for option in options):
        lines = []
        for position, option in enumerate(options, 1):
            marker = "•" if on_buttons else f"{position}."
            description = f" — {one_line(option.description)}" if option.description else ""
            lines.append(f"\n{marker} {one_line(option.label)}{description}")
        spans.append(Span("".join(lines)))
    is_all_there_is = len(spans) == 1 and not header
    whole = question.question if is_all_there_is else "".join(span.text for span in spans)
    return Quoted(tuple(spans), Source("question", whole))


def _code(step: int, button: int | str) -> str:
    return f"q{step}.{button}"


def _buttons(payload: Payload) -> dict[str, tuple[int, str | None]]:
    """Every code that the card can show, with its step and its option; Done has no option."""
    buttons: dict[str, tuple[int, str | None]] = {}
    for step, question in enumerate(_questions(payload)):
        for position, option in enumerate(question.options or ()):
            buttons[_code(step, position)] = (step, option.key)
        if question.multi_select:
            buttons[_code(step, _DONE)] = (step, None)
    return buttons


def _choices(question: Question, draft: Draft, say: Words) -> tuple[tuple[Choice, ...], ...]:
    if not question.options:
        return ()
    labels = button_labels([option.label for option in question.options])
    choices = []
    for position, (option, label) in enumerate(zip(question.options, labels, strict=True)):
        if question.multi_select:
            label = f"{TICKED if option.key in draft.ticked else UNTICKED} {label}"
        choices.append(Choice(_code(draft.step, position), label))
    if not question.multi_select:
        return (tuple(choices),)
    done = Choice(_code(draft.step, _DONE), say("buttons.done"), Style.PRIMARY)
    return (tuple(choices), (done,))


def _with_answer(
    payload: Payload, draft: Draft, step: int, answer: Answer, say: Words
) -> Response | Progress:
    """Answering an earlier step again replaces it, so a double tap does no harm."""
    answers = (*draft.answers[:step], answer)
    steps = len(_questions(payload))
    if len(answers) == steps:
        return Response(answers=answers)
    return Progress(Draft(answers=answers), say("chat.next_question", step=step + 2, steps=steps))


def _out_of_turn(draft: Draft, say: Words) -> Progress:
    return Progress(draft, say("chat.out_of_turn", step=draft.step + 1), accepted=False)


def _loose_answer(question: Question, said: LooseAnswer) -> Answer:
    if not isinstance(said, str):
        if len(said) == 1:
            return _loose_answer(question, said[0])
        names = [str(name) for name in said]
        return _selecting([_option_named(question, name) or name for name in names])
    if option := _option_named(question, said):
        return Answer(selected=(option,))
    listed = [_option_named(question, name) for name in said.split(",")]
    if question.multi_select and all(listed):
        return _selecting(list(filter(None, listed)))
    return Answer.from_stored({"text": said})


def _selecting(ids: Sequence[str]) -> Answer:
    if len(ids) > MOST_CHOICES:
        message = f"answer may select at most {MOST_CHOICES} options."
        raise InvalidResponseError(message, param="answer")
    return Answer(selected=tuple(ids))


def _option_named(question: Question, name: str) -> str | None:
    options = question.options or ()
    if any(option.key == name for option in options):
        return name
    exact = [option.key for option in options if option.label == name]
    folded = name.strip().casefold()
    close = [o.key for o in options if folded in (o.key.casefold(), o.label.casefold())]
    matches = exact or close
    return matches[0] if len(matches) == 1 else None
