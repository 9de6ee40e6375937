"""Which requests take comments, how many, and which questions still wait for the asker."""

from collections.abc import Sequence

from gateway.core.kinds import KINDS
from gateway.core.logic.access import is_asker
from gateway.model.actors import Actor
from gateway.model.comments import Comment, CommentRow
from gateway.model.errors import InvalidInputError
from gateway.model.requests import Request

# Each commenter has a count of their own, so that none can silence another.
MOST_FROM_THE_ASKER = 20
MOST_FROM_EACH_OTHER = 50


def invites_a_secret(request: Request) -> bool:
    """Whether what a person types about it could be the secret or password that it asks for."""
    return bool(request.payload.secret_fields) or KINDS[request.kind].completed_by_asker


def check_can_be_asked(request: Request) -> None:
    if request.payload.answers_questions and invites_a_secret(request):
        raise InvalidInputError(
            "People cannot comment on a sign-in or a request for a secret, as they might type it. "
            "Leave out answersQuestions.",
            param="answersQuestions",
        )


def most_comments(request: Request, actor: Actor) -> int:
    return MOST_FROM_THE_ASKER if is_asker(request, actor) else MOST_FROM_EACH_OTHER


def comments_left(request: Request, actor: Actor) -> int:
    """A key and its agent share the asker's count."""
    if is_asker(request, actor):
        own = [comment for comment in request.comments if comment.from_asker]
    else:
        own = [comment for comment in request.comments if comment.by == actor.name]
    return most_comments(request, actor) - len(own)


def has_more_comments(seen: int | None, request: Request) -> bool:
    return seen is not None and len(request.comments) > seen


def open_questions(comments: Sequence[CommentRow]) -> list[int]:
    """The positions of the questions that have no answer yet."""
    return [position for position, it in enumerate(comments) if it.question and not it.answered]


def next_question(comments: Sequence[CommentRow]) -> CommentRow | None:
    """The oldest open question, unless the asker has no comment left to answer it with."""
    waiting = open_questions(comments)
    if not waiting or sum(bool(it.from_asker) for it in comments) >= MOST_FROM_THE_ASKER:
        return None
    return comments[waiting[0]]


def with_question_answered(comments: Sequence[Comment], position: int | None) -> list[Comment]:
    """The question at this position is answered or, with none given, the oldest open one."""
    updated = list(comments)
    if position is None:
        position = min(open_questions(comments), default=None)
    elif position >= len(comments) or not comments[position].question:
        message = "inReplyTo must be the position of a question in comments, counted from 0."
        raise InvalidInputError(message, param="inReplyTo")
    if position is not None:
        updated[position] = comments[position].model_copy(update={"answered": True})
    return updated
