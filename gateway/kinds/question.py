"""Questions: one to four, asked in turn on one card."""

from gateway.kinds.answers import check_answer, in_words, labels_of
from gateway.kinds.base import Choice, Controls, Kind, Progress, refuse_repeats
from gateway.kinds.labels import TICKED, UNTICKED, button_labels, fit_on_buttons
from gateway.model.cards import Block, Quoted, Said, Span, Style
from gateway.model.errors import InvalidInputError, InvalidResponseError
from gateway.model.payload import Payload, Question
from gateway.model.requests import Verb
from gateway.model.responses import Answer, Draft, Outcome, Response, Verdict
from gateway.model.risk import Risk
from gateway.text.visible import one_line, prose, shorten
from gateway.text.wording import Words

_DONE = "done"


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
            check_answer(question, answer, payload.allow_reply, f"answers[{position}]")
        said = list(map(in_words, questions, answers))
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
            so_far = map(in_words, questions, draft.answers)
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
            say("chat.ticked", labels=labels_of(question, in_order)),
            taken=option is not None,
        )

    def take_text(
        self, payload: Payload, draft: Draft, step: int, text: str, say: Words
    ) -> Response | Progress:
        if step > draft.step:
            return _out_of_turn(draft, say)
        return _with_answer(payload, draft, step, Answer(text=text), say)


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
    return Quoted(tuple(spans))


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
    return Progress(draft, say("chat.out_of_turn", step=draft.step + 1), taken=False)
