"""Talking about a request while it waits, and answering the questions that people ask."""

import secrets
from contextlib import suppress
from functools import partial

from sayso.calls.queue import request_path
from sayso.errors import ConflictError, SaysoError
from sayso.exchange import log
from sayso.fields import Answerer, to_wire
from sayso.plans import Call, Callback, Plan, fetch
from sayso.results import Comment, Request
from sayso.text import sendable

LONGEST_COMMENT = 4000
COULD_NOT_ANSWER = "I ran into an error, and cannot answer this."


def comment(
    request: Request | str,
    text: str,
    *,
    in_reply_to: Comment | None = None,
    for_asker: bool = True,
) -> Plan[Request]:
    """Write under the card of a pending request, as its asker or as one who may answer it.

    An asker's comment answers `in_reply_to`, or else the oldest open question. Anyone else's is a
    question if the asker answers them, unless `for_asker` is false.
    """
    position = in_reply_to.position if in_reply_to else None
    body = to_wire({"text": text, "in_reply_to": position, "for_asker": for_asker})
    path = f"{request_path(request)}/comments"
    call = Call("POST", path, body, idempotency_key=secrets.token_urlsafe(18))
    return fetch(call, Request.from_json)


def try_to_answer(question: Comment, on_question: Answerer) -> Plan[None]:
    """A question decides nothing, so nothing that goes wrong with one may end the wait."""
    try:
        answer = yield Callback(partial(on_question, question))
    except Exception:
        log.exception("on_question failed on a question about %s.", question.hitl_id)
        answer = COULD_NOT_ANSWER
    if answer is None:
        return
    text = sendable(str(answer), LONGEST_COMMENT)
    try:
        with suppress(ConflictError):  # it has closed meanwhile
            yield from comment(question.hitl_id, text, in_reply_to=question, for_asker=False)
    except SaysoError as error:
        log.warning("Could not answer a question about %s: %s", question.hitl_id, error)
