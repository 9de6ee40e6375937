"""Who would be asked, where and when, if no one ever answered."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from gateway.model.requests import Request
from gateway.model.routes import PARENT_SUPERVISOR, Audience, Stage
from gateway.model.settings import Config
from gateway.rules.panels import current_panel
from gateway.rules.placement import Placement
from gateway.rules.stages import approvals_needed


@dataclass(frozen=True, slots=True)
class Stop:
    tier: int | None
    stage: Stage
    after_ms: int  # at the latest: an escalation or a deadlock brings it forward
    passed_over: str | None  # why it would not be asked
    people: list[str]
    machines: list[str]
    voters: list[str]
    votes_needed: int
    approvals_needed: int
    chats: list[str]


def itinerary(request: Request, config: Config, chief_role: str) -> Iterator[Stop]:
    lifetime = request.expires_at - request.created_at if request.expires_at else None
    deadline_ms = round(lifetime.total_seconds() * 1000) if lifetime else None
    elapsed = 0
    for index, stage in enumerate(request.rules.stages):
        there = replace(request, stage=index)
        panel = current_panel(there)
        out_of_time = deadline_ms is not None and elapsed >= deadline_ms
        passed_over = None
        if out_of_time and stage.audience is not Audience.LAST_RESORT:
            passed_over = "the request's deadline comes first, unless it is escalated sooner"
        elif panel.is_empty(config):
            passed_over = _why_empty(stage, bool(panel.machines()))
        destinations = Placement(there, config, chief_role).destinations()
        yield Stop(
            tier=there.tier,
            stage=stage,
            after_ms=elapsed,
            passed_over=passed_over,
            people=[person.name for person in panel.people(config)],
            machines=panel.machines(),
            voters=panel.voters(),
            votes_needed=panel.votes_needed(),
            approvals_needed=approvals_needed(there),
            chats=[str(destination.chat) for destination in destinations],
        )
        if not passed_over:
            ends = (stage.lasts_ms and elapsed + stage.lasts_ms, deadline_ms)
            elapsed = min(filter(None, ends), default=elapsed)


def _why_empty(stage: Stage, has_machines: bool) -> str:
    if PARENT_SUPERVISOR in stage.to:
        return "it is asked only if a supervisor that has a parent passes the request on"
    if has_machines:
        return "too few of its voters may decide this for them to agree"
    return "it names no one who could decide this"
