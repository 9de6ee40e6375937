"""The owners' page: how the gateway is doing, what has failed, and which grants stand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import count
from urllib.parse import urlencode

from fastapi import Response

from gateway.core.context import AppContext
from gateway.core.http.bodies import validated
from gateway.core.http.routing import path_id, position
from gateway.features.grants.service import end_run, find_grant, page_of_grants, revoke_grant
from gateway.features.monitoring.status import (
    bot_statuses,
    chat_backlogs,
    config_concerns,
    followed_groups,
    list_failures,
    retry_failed_job,
    retry_refused_card,
    stuck_requests,
)
from gateway.features.queue.model import Day
from gateway.features.queue.service import statistics_by_day
from gateway.features.reports.model import Report, ReportQuery, Result
from gateway.features.reports.service import read_report
from gateway.frontends.gates.status import ask_again_about_tools, gate_statuses
from gateway.frontends.inbox.site import Site, Visit
from gateway.model.capabilities import RUN, subject_name
from gateway.model.errors import InvalidInputError
from gateway.model.grants import GrantQuery
from gateway.ports.surface import Surface

# Half of each is a round time too, which labels the line in the middle of the chart.
_TIME_SCALES = tuple(
    timedelta(seconds=seconds) for seconds in (10, 60, 240, 600, 1200, 3600, 14_400, 43_200, 86_400)
)


@dataclass(frozen=True, slots=True)
class Chart:
    days: Sequence[Day]
    most_requests: int  # the top of each scale
    longest_answer: timedelta


@dataclass(frozen=True, slots=True)
class ReportScales:
    """What a bar of full width stands for."""

    requests: int
    wait_ms: int


def add_status_routes(site: Site, ctx: AppContext, surfaces: Mapping[str, Surface]) -> None:
    @site.private("GET /status")
    async def show(visit: Visit) -> Response:
        given = visit.request.query_params
        view = {name: given[name] for name in ("by", "window", "grants") if given.get(name)}
        here = f"/status?{urlencode(view)}" if view else "/status"
        before = position(view.pop("grants", None), "grants")
        grants, older = await page_of_grants(ctx, visit.actor, GrantQuery(before=before))
        stuck, more_stuck = await stuck_requests(ctx, visit.actor)
        query = validated(ReportQuery, view, InvalidInputError)
        report = await read_report(ctx, visit.actor, query)
        return site.page(
            "status/page.html",
            visit,
            here=here,
            bots=bot_statuses(ctx, surfaces, visit.actor),
            gates=await gate_statuses(ctx, visit.actor),
            config_concerns=await config_concerns(ctx, visit.actor),
            failures=await list_failures(ctx, visit.actor),
            backlogs=await chat_backlogs(ctx, visit.actor),
            stuck=stuck,
            more_stuck=more_stuck,
            groups=await followed_groups(ctx, visit.actor),
            chart=chart_of(await statistics_by_day(ctx, visit.actor)),
            report=report,
            report_scales=scales_of(report),
            grants=grants,
            grants_from=before,
            older_grants=older,
            asked="asked" in given,
            allowed="allowed" in given,
            revoked="revoked" in given,
            retried="retried" in given,
        )

    @site.private("POST /status/jobs/{id}/retry")
    async def retry_job(visit: Visit) -> Response:
        await retry_failed_job(ctx, visit.actor, path_id(visit.request))
        return site.redirect("/status?retried=1")

    @site.private("POST /status/copies/{id}/retry")
    async def retry_delivery(visit: Visit) -> Response:
        await retry_refused_card(ctx, visit.actor, path_id(visit.request))
        return site.redirect("/status?retried=1")

    @site.private("POST /status/gates/{id}/ask-again")
    async def ask_again(visit: Visit) -> Response:
        await ask_again_about_tools(ctx, visit.actor, path_id(visit.request))
        return site.redirect("/status?asked=1")

    @site.private("POST /status/grants/{id}/revoke")
    async def revoke(visit: Visit) -> Response:
        await revoke_grant(ctx, visit.actor, path_id(visit.request))
        return site.redirect("/status?revoked=1")

    @site.private("POST /status/grants/{id}/end-run")
    async def end_its_run(visit: Visit) -> Response:
        grant = await find_grant(ctx, visit.actor, path_id(visit.request))
        if run_id := subject_name(grant.subject, RUN):
            await end_run(ctx, visit.actor, run_id, grant.key)
            return site.redirect("/status?revoked=1")
        raise InvalidInputError("This grant is not a run's. Revoke it instead.")


def chart_of(days: Sequence[Day]) -> Chart:
    busiest = max(max(day.opened, day.decided) for day in days)
    slowest = max(day.median_answer or timedelta() for day in days)
    counts = (step * 10**power for power in count() for step in (2, 4, 6, 8, 10))
    whole_days = timedelta(days=slowest.days // 2 * 2 + 2)
    return Chart(
        days,
        most_requests=next(top for top in counts if top >= busiest),
        longest_answer=next((top for top in _TIME_SCALES if top >= slowest), whole_days),
    )


def scales_of(report: Report) -> ReportScales:
    counts = (sum(getattr(row, result) for result in Result) for row in report.rows)
    waits = (row.longest_wait_ms for row in report.rows)
    return ReportScales(requests=max([1, *counts]), wait_ms=max([1, *waits]))
