"""Reading an answer typed on the command line against the choices that a card offers."""

from collections.abc import Sequence

from sayso.errors import UsageError
from sayso.fields import GivenAnswer
from sayso.results import Json

_WAYS_OUT = (
    {"id": "best_judgment", "label": "Use best judgment"},
    {"id": "stop_asking", "label": "Stop asking me"},
)


def buttons_of(card: Json) -> Sequence[Json]:
    return _WAYS_OUT if "fallback" in card else card.get("actions") or ()


def choose(word: str, choices: Sequence[Json]) -> str:
    """The id of the one choice that `word` names, by id or label. A typo is never an answer."""
    ids = [choice.get("id") or choice["label"] for choice in choices]
    if word in ids:
        return word
    matches: list[str] = [
        choice_id
        for choice_id, choice in zip(ids, choices, strict=True)
        if word.strip().casefold() in (choice_id.casefold(), choice["label"].casefold())
    ]
    if len(matches) != 1:
        raise UsageError(f"{word!r} is not one of the choices. Use one of: {', '.join(ids)}.")
    return matches[0]


def answers_to(questions: Sequence[Json], words: Sequence[str]) -> list[GivenAnswer]:
    """One word for each question, though a lone multi-select takes them all."""
    if len(questions) == 1 and questions[0].get("multiSelect"):
        ticked = [tick for word in words for tick in _ticks(word, questions[0]["options"])]
        return [{"selected": ticked}]
    if len(words) != len(questions):
        raise UsageError(
            f"Give one answer for each question: it has {len(questions)}, and you gave "
            f"{len(words)}. Put quotes around an answer with spaces."
        )
    return [_answer(question, word) for question, word in zip(questions, words, strict=True)]


def _answer(question: Json, word: str) -> GivenAnswer:
    if not question.get("options"):
        return {"text": word}
    if question.get("multiSelect"):
        return {"selected": _ticks(word, question["options"])}
    return {"selected": [choose(word, question["options"])]}


def _ticks(word: str, options: Sequence[Json]) -> list[str]:
    try:
        return [choose(word, options)]  # A label may itself hold a comma.
    except UsageError:
        return [choose(part, options) for part in word.split(",")]
