"""What a role reads: an answer beside its question, and the history of its session."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from gateway.core.kinds.input import schema_of
from gateway.core.kinds.question import answers_in_words
from gateway.core.logic.edits import current_call
from gateway.frontends.turns.model import Prompt, Turn
from gateway.infra.forms.fields import Form
from gateway.infra.forms.filling import positions_of
from gateway.infra.text.calls import call_line
from gateway.infra.text.wording import Words
from gateway.model.requests import Request
from gateway.model.responses import Response


def question_in_words(request: Request) -> str:
    payload = request.payload
    questions = (question.question for question in payload.questions or ())
    call = call_line(standing) if (standing := current_call(request)) else None
    parts = (payload.title, payload.message, call, payload.operation, payload.reason, *questions)
    return "\n".join(filter(None, parts))


def answer_prompt(request: Request, say: Words) -> Prompt:
    """The answer is one line of JSON, so nothing in it can pass for a line of ours."""
    resolution = request.resolution
    assert resolution is not None
    response = resolution.response or Response()
    heading = say(
        "turns.answer",
        by=resolution.by_name or resolution.by,
        verdict=resolution.outcome.verdict.value,
        timed_out=resolution.outcome.timed_out,
        responder=resolution.outcome.responder,
    )

    def message(answer: Mapping[str, Any]) -> str:
        asked = f"{say('turns.you_asked')} {question_in_words(request)}"
        answer_json = json.dumps({"hitlId": request.id, **answer}, ensure_ascii=False)
        return f"{asked}\n{heading} {answer_json}\n{say('turns.is_data')}"

    recap = None
    if request.payload.intent:
        form, placeholder = schema_of(request.payload).form, say("turns.not_replayed")
        recap = message({"data": _without_free_text(form, response.data or {}, placeholder)})
    return Prompt(text=message(_answer_as_json(request, response)), recap=recap)


def chosen_id(request: Request) -> str | None:
    """The id of the one button that answered, if any. The asker wrote it, never a person."""
    response = request.response
    if response is None:
        return None
    selected = [key for answer in response.answers or () for key in answer.selected or ()]
    return selected[0] if len(selected) == 1 else response.action_id


def history(earlier: Iterable[Turn]) -> list[dict[str, str]]:
    messages: list[dict[str, str]] = []
    for turn in earlier:
        messages += turn.prompt.earlier
        messages.append({"role": "user", "content": turn.prompt.recap or turn.prompt.text})
        messages += ({"role": "assistant", "content": text} for text in turn.messages)
    return messages


def _answer_as_json(request: Request, response: Response) -> dict[str, Any]:
    answer_json = response.to_json()
    questions = request.payload.questions or ()
    if response.answers:
        for question, answer, shown in zip(
            questions, response.answers, answer_json["answers"], strict=True
        ):
            if answer.selected:
                shown["label"] = answers_in_words(question, answer)
    # Typed words, such as "the second one", may mean nothing without the options.
    is_typed = response.custom_reply or any(answer.text for answer in response.answers or ())
    offered = [option.label for question in questions for option in question.options or ()]
    return {**answer_json, "optionsShown": offered} if is_typed and offered else answer_json


def _without_free_text(
    form: Form | None, data: Mapping[str, Any], placeholder: str
) -> dict[str, Any]:
    if form is None:
        return {}

    def is_kept(name: str, value: Any) -> bool:
        field = form.named(name)
        is_chosen = field is not None and bool(positions_of(field, value))
        return is_chosen or not isinstance(value, str | list | dict)

    return {name: value if is_kept(name, value) else placeholder for name, value in data.items()}
