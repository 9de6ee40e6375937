"""The route that adds a comment, and the query that waits for one."""

from fastapi import Request, Response

from gateway.core.context import AppContext
from gateway.core.http.bodies import read_body
from gateway.core.http.replies import reply
from gateway.core.http.routing import Api, idempotency_key, path_id
from gateway.core.logic.views import reader_of, row_of
from gateway.features.comments.model import NewComment
from gateway.features.comments.service import comment_on_request
from gateway.model.actors import Actor
from gateway.model.errors import InvalidInputError
from gateway.model.views import Row

_MOST_DIGITS = 9


def add_comment_route(api: Api, ctx: AppContext) -> None:
    @api.route(
        "POST /v1/requests/{id}/comments",
        body=NewComment,
        returns=Row,
        status=201,
        headers={"Idempotency-Key": "A repeat of the call succeeds, and adds nothing."},
    )
    async def add_comment(request: Request, actor: Actor) -> Response:
        """Say something about a pending request, as its asker or as one who may answer it."""
        comment, key = await read_body(request, NewComment), idempotency_key(request)
        after = await comment_on_request(ctx, actor, path_id(request), comment, key)
        return reply(row_of(after, reader_of(actor)), 201)


def comments_seen(request: Request) -> int | None:
    """The `comments` of a wait: how many the caller already has."""
    count = request.query_params.get("comments")
    if count is None:
        return None
    if not (count.isascii() and count.isdigit() and len(count) <= _MOST_DIGITS):
        message = "comments must be the number of comments that you already have, such as 0."
        raise InvalidInputError(message, param="comments")
    return int(count)
