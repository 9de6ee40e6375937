"""Adding a comment. The API, the chats, the inbox and MCP all end at `add_comment`."""

import json
from dataclasses import replace

from gateway.core import lifecycle
from gateway.core.context import AppContext
from gateway.core.decisions import authorize
from gateway.core.logic.access import is_asker, may_read
from gateway.core.transaction import Transaction
from gateway.features.comments.logic import comments_left, invites_a_secret, most_comments
from gateway.model.actors import Actor, AgentActor, PersonActor
from gateway.model.comments import LONGEST_COMMENT, Comment
from gateway.model.errors import CommentRefusedError, TooManyCommentsError
from gateway.model.events import StepType
from gateway.model.json_model import is_blank
from gateway.model.requests import Request, Verb


async def comment_on_request(
    ctx: AppContext,
    actor: Actor,
    request_id: str,
    text: str,
    *,
    for_asker: bool = True,
    idempotency_key: str | None = None,
) -> Request:
    stored = text if isinstance(actor, PersonActor) else ctx.redactor_for(actor).text(text)
    receipt = None
    if idempotency_key is not None:
        whole_call = json.dumps([idempotency_key, actor.name, stored])
        receipt = ctx.cipher.digest("comment", whole_call)

    def comment(txn: Transaction) -> Request:
        request = lifecycle.lock_request(txn, request_id)
        is_repeat = receipt is not None and any(it.receipt == receipt for it in request.comments)
        if is_repeat and may_read(request, actor):
            return request
        return add_comment(txn, request, actor, stored, for_asker=for_asker, receipt=receipt)

    return await ctx.write(comment)


def add_comment(
    txn: Transaction,
    request: Request,
    actor: Actor,
    text: str,
    *,
    for_asker: bool = True,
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
        name=actor.agent.name if isinstance(actor, AgentActor) else None,
        from_asker=from_asker or None,
        question=is_question or None,
        surface=actor.surface,
        typed_under=typed_under,
        receipt=receipt,
    )
    request = replace(request, comments=(*request.comments, comment))
    txn.requests.save_comments(request)
    marks = {"fromAsker": comment.from_asker, "question": comment.question}
    txn.note(request, StepType.COMMENTED, actor, text=text, **marks)
    return request


def _check_comment(txn: Transaction, request: Request, actor: Actor, text: str) -> None:
    if invites_a_secret(request) and not is_asker(request, actor):
        raise CommentRefusedError(txn.say("comments.could_be_a_secret"), param="text")
    if is_blank(text):
        raise CommentRefusedError(txn.say("comments.blank"), param="text")
    # A machine's text was measured as it was sent, and redaction can make it longer.
    if isinstance(actor, PersonActor) and len(text) > LONGEST_COMMENT:
        message = txn.say("comments.too_long", length=len(text), most=LONGEST_COMMENT)
        raise CommentRefusedError(message, param="text")
    if comments_left(request, actor) <= 0:
        message = txn.say("comments.too_many", most=most_comments(request, actor))
        raise TooManyCommentsError(message, detail={"limit": "comments"})
