"""The owners' page: how the gateway is doing, and retrying what has failed."""

from collections.abc import Mapping

from fastapi import Response

from gateway.api.params import path_id
from gateway.inbox.chart import chart_of
from gateway.inbox.site import Site, Visit
from gateway.ports.surface import Surface
from gateway.services.core import Core
from gateway.services.oversight import Oversight
from gateway.services.statistics import Statistics


def add_status_routes(site: Site, core: Core, surfaces: Mapping[str, Surface]) -> None:
    oversight, statistics = Oversight(core, surfaces), Statistics(core)

    @site.private("GET /status")
    async def show(visit: Visit) -> Response:
        return site.page(
            "status/page.html",
            visit,
            here="/status",
            bots=oversight.bots(visit.actor),
            troubles=await oversight.troubles(visit.actor),
            chart=chart_of(await statistics.by_day(visit.actor)),
            retried="retried" in visit.request.query_params,
        )

    @site.private("POST /status/jobs/{id}/retry")
    async def retry_job(visit: Visit) -> Response:
        await oversight.retry_job(visit.actor, path_id(visit.request))
        return site.redirect("/status?retried=1")

    @site.private("POST /status/copies/{id}/retry")
    async def retry_copy(visit: Visit) -> Response:
        await oversight.retry_copy(visit.actor, path_id(visit.request))
        return site.redirect("/status?retried=1")
