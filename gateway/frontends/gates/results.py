"""What a model is told of its held call. People's words are passed on as they were typed."""

import json
from collections.abc import Iterator
from datetime import datetime, timedelta

from gateway.core.logic.edits import edit_of
from gateway.features.comments.logic import next_question
from gateway.frontends.gates.model import Json, tool_error
from gateway.infra.text.wording import Words
from gateway.model.json_model import iso
from gateway.model.requests import Request

# A model's answer to a person's question comes in this argument, which the tool never sees.
REPLY = "sayso_reply"

# A result that is collected later than this may be going to someone who did not make the call.
_FRESH_FOR = timedelta(minutes=10)


def undecided(request: Request, say: Words) -> Json:
    lines = [say("gates.undecided", id=request.id), *_comments(request, say)]
    if next_question(request.comments):
        lines.append(say("gates.how_to_reply", argument=REPLY))
    return tool_error("\n".join(lines))


def not_approved(request: Request, say: Words) -> Json:
    resolution = request.resolution
    assert resolution is not None
    outcome, by = resolution.outcome, resolution.by_name or resolution.by
    verdict = request.lapsed or outcome.verdict
    lines = [say("gates.not_approved", id=request.id, verdict=verdict.value, by=by)]
    if by and outcome.quote:
        lines.append(f"{say('gates.said', by=by)} {outcome.quote}")
    return tool_error("\n".join([*lines, *_comments(request, say)]))


def unknown(cause: str | None, say: Words) -> Json:
    return tool_error(say("gates.unknown", cause=cause))


def with_what_it_must_know(result: Json, request: Request, now: datetime, say: Words) -> Json:
    """A note follows the result only if an approver wrote one, or the result would mislead."""
    notes = []
    if (edit := edit_of(request)) and edit.by:
        arguments = json.dumps(edit.values, ensure_ascii=False)
        notes.append(f"{say('gates.edited', by=edit.by)} {arguments}")
    if (resolution := request.resolution) and resolution.outcome.quote:
        by = resolution.by_name or resolution.by
        notes.append(f"{say('gates.note', by=by)} {resolution.outcome.quote}")
    if (ended := request.follow_up.result) and now - ended.at > _FRESH_FOR:
        notes.append(say("gates.ran_earlier", at=iso(ended.at)))
    content = [*result["content"], *({"type": "text", "text": note} for note in notes)]
    return {**result, "content": content}


def _comments(request: Request, say: Words) -> Iterator[str]:
    for comment in request.comments:
        if not (comment.from_asker or comment.answered):
            by = comment.name or comment.by
            yield f"{say('gates.said', by=by, asks=comment.question)} {comment.text}"
