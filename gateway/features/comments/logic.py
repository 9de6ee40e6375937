"""Which requests take comments, and how many."""

from gateway.core.kinds import KINDS
from gateway.core.logic.access import is_asker
from gateway.model.actors import Actor
from gateway.model.requests import Request

# Each commenter has a count of their own, so that none can silence another.
MOST_FROM_THE_ASKER = 20
MOST_FROM_EACH_OTHER = 50


def invites_a_secret(request: Request) -> bool:
    """Whether what a person types about it could be the secret or password that it asks for."""
    return bool(request.payload.secret_fields) or KINDS[request.kind].completed_by_asker


def most_comments(request: Request, actor: Actor) -> int:
    return MOST_FROM_THE_ASKER if is_asker(request, actor) else MOST_FROM_EACH_OTHER


def comments_left(request: Request, actor: Actor) -> int:
    """A key and its agent share the asker's count."""
    if is_asker(request, actor):
        own = [comment for comment in request.comments if comment.from_asker]
    else:
        own = [comment for comment in request.comments if comment.by == actor.name]
    return most_comments(request, actor) - len(own)
