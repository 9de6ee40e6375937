"""The route that serves reports."""

from fastapi import Request, Response

from gateway.core.context import AppContext
from gateway.core.http.bodies import validated
from gateway.core.http.replies import reply
from gateway.core.http.routing import Api
from gateway.features.reports import service
from gateway.features.reports.model import Report, ReportQuery
from gateway.model.actors import Actor
from gateway.model.errors import InvalidInputError


def add_report_route(api: Api, ctx: AppContext) -> None:
    @api.route(
        "GET /v1/reports",
        returns=Report,
        query={
            "by": "person, rule or key (the default).",
            "window": "30d (the default), 7d, today, yesterday, all or <from>/<to>: opened then.",
        },
    )
    async def read_report(request: Request, actor: Actor) -> Response:
        """How the requests that the caller may read ended, and how long they waited."""
        query = validated(ReportQuery, dict(request.query_params), InvalidInputError)
        return reply(await service.read_report(ctx, actor, query))
