"""The route that lists requests."""

from fastapi import Request, Response

from gateway.core.context import AppContext
from gateway.core.http.openapi import Typed
from gateway.core.http.replies import reply
from gateway.core.http.routing import Api
from gateway.features.queue.logic import PARAMETERS, parse_query
from gateway.features.queue.model import Facets
from gateway.features.queue.service import read_page_of_rows
from gateway.model.actors import Actor
from gateway.model.json_model import JsonModel, Maybe
from gateway.model.views import FullRow, Row


class Listing(JsonModel):
    items: list[FullRow | Row]
    next_cursor: str | None
    facets: Maybe[Facets] = None


def add_queue_routes(api: Api, ctx: AppContext) -> None:
    meanings = {
        name: Typed(parameter.meaning, parameter.json_type, parameter.repeatable)
        for name, parameter in PARAMETERS.items()
    }

    @api.route("GET /v1/requests", returns=Listing, query=meanings)
    async def list_requests(request: Request, actor: Actor) -> Response:
        """A page of the requests that the caller may read."""
        query = parse_query(request.query_params.multi_items())
        page, rows = await read_page_of_rows(ctx, actor, query)
        return reply(Listing(items=rows, next_cursor=page.next_cursor, facets=page.facets))
