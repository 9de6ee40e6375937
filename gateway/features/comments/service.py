"""Adding a comment. The API, the chats, the inbox and MCP all end at `add_comment`."""

import json
from dataclasses import replace

from gateway.core import lifecycle
from gateway.core.context import AppContext
from gateway.core.decisions import authorize
from gateway.core.logic.access import is_asker, may_read
from gateway.core.logic.resolutions import shown_name
from gateway.core.transaction import Transaction
from gateway.features.comments.logic import (
    comments_left,
    invites_a_secret,
    most_comments,
    with_question_answered,
)
from gateway.features.comments.model import NewComment
from gateway.model.actors import Actor, PersonActor, is_model
from gateway.model.comments import LONGEST_COMMENT, Comment
from gateway.model.errors import CommentRefusedError, IdempotencyConflictError, TooManyCommentsError
from gateway.model.events import StepType
from gateway.model.json_model import is_blank
from gateway.model.requests import Request, Verb


async def comment_on_request(
    ctx: AppContext,
    actor: Actor,
    request_id: str,
    sent: NewComment,
    idempotency_key: str | None = None,
) -> Request:
    text = sent.text if _is_a_person(actor) else ctx.redactor_for(actor).text(sent.text)
    receipt = None
    if idempotency_key is not None:
        receipt = ctx.cipher.digest("comment", json.dumps([idempotency_key, actor.name]))

    def comment(txn: Transaction) -> Request:
        request = lifecycle.lock_request(txn, request_id)
        if receipt and may_read(request, actor) and _is_a_repeat(request, receipt, text):
            return request
        return add_comment(
            txn,
            request,
            actor,
            text,
            for_asker=sent.for_asker,
            in_reply_to=sent.in_reply_to,
            receipt=receipt,
        )

    return await ctx.write(comment)


def add_comment(
    txn: Transaction,
    request: Request,
    actor: Actor,
    text: str,
    *,
    for_asker: bool = True,
    in_reply_to: int | None = None,
    typed_under: str | None = None,
    receipt: str | None = None,
) -> Request:
    """The request is locked, and a machine's text is redacted. The new comment comes last.

    If the asker answers questions, this is one, unless `for_asker` says that it is for someone
    else. Each refusal is a `TurnedAwayError`, worded for whoever typed the text.
    """
    authorize(txn, request, actor, Verb.COMMENT)
    _check_comment(txn, request, actor, text)
    from_asker = is_asker(request, actor)
    is_question = for_asker and not from_asker and request.payload.answers_questions
    comment = Comment(
        by=actor.name,
        at=txn.now,
        text=text,
        name=shown_name(actor),
        from_asker=from_asker or None,
        question=is_question or None,
        surface=actor.surface,
        typed_under=typed_under,
        receipt=receipt,
    )
    earlier = (
        with_question_answered(request.comments, in_reply_to) if from_asker else request.comments
    )
    request = replace(request, comments=(*earlier, comment))
    txn.requests.save_comments(request)
    txn.note(request, StepType.COMMENTED, actor, **comment.step_detail)
    return request


def _check_comment(txn: Transaction, request: Request, actor: Actor, text: str) -> None:
    if invites_a_secret(request) and not is_asker(request, actor):
        raise CommentRefusedError(txn.say("comments.could_be_a_secret"), param="text")
    if is_blank(text):
        raise CommentRefusedError(txn.say("comments.blank"), param="text")
    # A machine's text was measured as it was sent, and redaction can make it longer.
    if _is_a_person(actor) and len(text) > LONGEST_COMMENT:
        message = txn.say("comments.too_long", length=len(text), most=LONGEST_COMMENT)
        raise CommentRefusedError(message, param="text")
    if comments_left(request, actor) <= 0:
        message = txn.say("comments.too_many", most=most_comments(request, actor))
        raise TooManyCommentsError(message, detail={"limit": "comments"})


def _is_a_repeat(request: Request, receipt: str, text: str) -> bool:
    earlier = next((it for it in request.comments if it.receipt == receipt), None)
    if earlier and earlier.text != text:
        raise IdempotencyConflictError(
            "This Idempotency-Key was used with another text. Use a new key for a new comment.",
            param="Idempotency-Key",
        )
    return earlier is not None


def _is_a_person(actor: Actor) -> bool:
    """A person's words are kept as typed. A model's are redacted, whoever's key it holds."""
    return isinstance(actor, PersonActor) and not is_model(actor)
