"""Checking the answers to questions, and putting them into words."""

from collections.abc import Sequence

from gateway.model.errors import InvalidResponseError
from gateway.model.payload import MOST_CHOICES, Payload, Question
from gateway.model.responses import Answer, Response

LooseAnswer = str | Sequence[str | Sequence[str]]


def check_answer(question: Question, answer: Answer, allow_text: bool, param: str) -> None:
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


def labels_of(question: Question, ids: Sequence[str]) -> list[str]:
    return [option.label for option in question.options or () if option.key in ids]


def in_words(question: Question, answer: Answer) -> str:
    return answer.text or ", ".join(labels_of(question, answer.selected or ()))


def from_loose(payload: Payload, loose: LooseAnswer) -> Response:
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
