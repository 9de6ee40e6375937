"""Who would be asked at each stage of a request, where and when."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from gateway.core.logic.placement import Placement
from gateway.core.logic.tiers import approvals_needed, current_responders, first_stage_from
from gateway.infra.text.units import duration_in_words
from gateway.model.requests import Request
from gateway.model.routes import PARENT_SUPERVISOR, Audience, Stage
from gateway.model.settings import Config

_MOST_NAMED = 20


@dataclass(frozen=True, slots=True)
class StagePreview:
    tier: int | None
    stage: Stage
    after_ms: int  # at the latest: an escalation or a deadlock brings it forward
    passed_over: str | None  # why it would not be asked
    people: list[str]
    away: list[str]  # its members, whom a backup may stand in for
    machines: list[str]
    voters: list[str]
    votes_needed: int
    approvals_needed: int
    chats: list[str]


def preview_stages(request: Request, config: Config, chief_role: str) -> Iterator[StagePreview]:
    lifetime = request.expires_at - request.created_at if request.expires_at else None
    deadline_ms = round(lifetime.total_seconds() * 1000) if lifetime else None
    elapsed = 0
    for index, stage in enumerate(request.rules.stages):
        at_stage = replace(request, stage=index)
        responders = current_responders(at_stage)
        away = [person.name for person in responders.members(config) if person.away]
        out_of_time = deadline_ms is not None and elapsed >= deadline_ms
        passed_over = None
        if out_of_time and stage.audience is not Audience.LAST_RESORT:
            passed_over = "the request's deadline comes first, unless it is escalated sooner"
        elif responders.is_empty(config):
            passed_over = _why_empty(stage, bool(responders.machines()))
        elif stage.audience is Audience.TIER and first_stage_from(request, index, config) != index:
            passed_over = f"too few of its people are present, with {listed(away)} away"
        destinations = Placement(at_stage, config, chief_role).destinations()
        yield StagePreview(
            tier=at_stage.tier,
            stage=stage,
            after_ms=elapsed,
            passed_over=passed_over,
            people=[person.name for person in responders.people(config)],
            away=away,
            machines=responders.machines(),
            voters=responders.voters(),
            votes_needed=responders.votes_needed(),
            approvals_needed=approvals_needed(at_stage),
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


def preview_row(preview: StagePreview) -> dict[str, Any]:
    return {
        "tier": preview.tier,
        "audience": preview.stage.audience,
        "afterMs": preview.after_ms,
        "timeoutMs": preview.stage.lasts_ms,
        "passedOver": preview.passed_over,
        "people": preview.people,
        "away": preview.away,
        "machines": preview.machines,
        "voters": preview.voters,
        "votesNeeded": preview.votes_needed,
        "approvalsNeeded": preview.approvals_needed,
        "chats": preview.chats,
    }


def preview_lines(preview: StagePreview) -> Iterator[str]:
    stage = preview.stage
    titles = {Audience.PARENT: "The parent agent", Audience.LAST_RESORT: "The last resort"}
    title = titles.get(stage.audience, f"Tier {preview.tier}")
    if preview.passed_over:
        yield f"{title} is passed over: {preview.passed_over}."
        return
    starts = f"after {_duration(preview.after_ms)} at the latest" if preview.after_ms else "at once"
    yield f"{title}, {starts}" + (f", for {_duration(stage.lasts_ms)}" if stage.lasts_ms else "")
    if preview.voters:
        agree = f", of whom {preview.votes_needed} must agree" if preview.votes_needed > 1 else ""
        sure = f", with confidence {stage.min_confidence} or more" if stage.min_confidence else ""
        yield f"May decide: {', '.join(preview.voters)}{agree}{sure}"
    if advisers := [name for name in preview.machines if name not in preview.voters]:
        can = "only advise or escalate"
        if stage.vouches:
            can = "answer for a person, advise or escalate"
        yield f"May {can}: {', '.join(advisers)}"
    if preview.people:
        people = listed(preview.people)
        if preview.approvals_needed > 1:
            people += f", of whom {preview.approvals_needed} must approve"
        yield f"People: {people}"
        if preview.away:
            yield f"Away: {listed(preview.away)}"
        yield f"Card: {listed(preview.chats)}, the inbox" if preview.chats else "Card: the inbox"


def ending(request: Request, last: StagePreview, *, assumes_blocking: bool) -> str:
    if last.stage.lasts_ms or last.passed_over:
        return "After that, it expires."
    if request.expires_at is None:
        return "It waits there until someone answers."
    lifetime_ms = (request.expires_at - request.created_at) // timedelta(milliseconds=1)
    subject = "If it is blocking, it" if assumes_blocking else "It"
    return f"{subject} expires {_duration(lifetime_ms)} after it was opened."


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _duration(milliseconds: int) -> str:
    return duration_in_words(timedelta(milliseconds=milliseconds))
