"""What a role's command or webhook does with its turn's token."""

from collections.abc import Sequence
from typing import Literal

from sayso.errors import UsageError
from sayso.fields import Option
from sayso.plans import Call, Plan, fetch
from sayso.results import Json

AskKind = Literal["choice", "confirm", "free_text", "secret"]


def ask_user(
    prompt: str, options: Sequence[str | Option] | None = None, *, kind: AskKind | None = None
) -> Plan[None]:
    """Ask a person, and end this turn. It returns no answer: that starts the next turn.

    `kind` defaults to `choice` with options, and else to `free_text`.
    """
    yield from ending_question(prompt, options, kind)


def ending_question(
    prompt: str, options: Sequence[str | Option] | None, kind: AskKind | None
) -> Plan[Json]:
    if isinstance(options, str):
        raise UsageError("`options` must be a list of labels, not one string.")
    body = {
        "kind": kind or ("choice" if options else "free_text"),
        "prompt": prompt,
        "options": list(options or ()),
    }
    return fetch(Call("POST", "/v1/turn/ask", body), dict)


def reply_to_user(text: str) -> Plan[None]:
    """End this turn with its reply, as a role's webhook must. A command just prints it."""
    yield Call("POST", "/v1/turn/reply", {"text": text})
