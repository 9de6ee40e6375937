"""The owners' page: how the gateway is doing, what has failed, and which grants stand."""

from collections.abc import Mapping

from fastapi import Response

from gateway.api.params import path_id, position
from gateway.inbox.chart import chart_of
from gateway.inbox.site import Site, Visit
from gateway.model.errors import InvalidInputError
from gateway.model.grants import GrantQuery
from gateway.model.subjects import RUN, named
from gateway.ports.surface import Surface
from gateway.services.core import Core
from gateway.services.grants.governing import Governing
from gateway.services.grants.runs import Runs
from gateway.services.oversight import Oversight
from gateway.services.statistics import Statistics


def add_status_routes(site: Site, core: Core, surfaces: Mapping[str, Surface]) -> None:
    oversight, statistics = Oversight(core, surfaces), Statistics(core)
    governing, runs = Governing(core), Runs(core)

    @site.private("GET /status")
    async def show(visit: Visit) -> Response:
        before = position(visit.request.query_params.get("grants"), "grants")
        grants, older = await governing.page(visit.actor, GrantQuery(before=before))
        return site.page(
            "status/page.html",
            visit,
            here="/status",
            bots=oversight.bots(visit.actor),
            troubles=await oversight.troubles(visit.actor),
            chart=chart_of(await statistics.by_day(visit.actor)),
            grants=grants,
            grants_from=before,
            older_grants=older,
            revoked="revoked" in visit.request.query_params,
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

    @site.private("POST /status/grants/{id}/revoke")
    async def revoke_grant(visit: Visit) -> Response:
        await governing.revoke(visit.actor, path_id(visit.request))
        return site.redirect("/status?revoked=1")

    @site.private("POST /status/grants/{id}/end-run")
    async def end_run(visit: Visit) -> Response:
        grant = await governing.get(visit.actor, path_id(visit.request))
        if run_id := named(grant.subject, RUN):
            await runs.end(visit.actor, run_id, grant.key)
            return site.redirect("/status?revoked=1")
        raise InvalidInputError("This grant is not a run's. Revoke it instead.")
