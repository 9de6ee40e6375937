"""The lines of a closed card that tell whether it was claimed, and how the work went."""

from collections.abc import Iterator
from zoneinfo import ZoneInfo

from gateway.infra.text.escaping import prose, shorten
from gateway.infra.text.units import moment
from gateway.infra.text.wording import Words
from gateway.model.cards import Aside, Block, Quoted, Said, Span
from gateway.model.requests import ClaimState, Request

_LONGEST_SUMMARY = 200


def follow_up_blocks(request: Request, timezone: ZoneInfo, say: Words) -> Iterator[Block]:
    if line := follow_up_line(request, timezone, say):
        yield Said.bold(line)
    result = request.follow_up.result
    if result and (summary := prose(result.summary or "").strip()):
        yield Quoted((Span(shorten(summary, _LONGEST_SUMMARY)),))
        if len(summary) > _LONGEST_SUMMARY:
            yield Aside(say("card.summary_shortened"))
    claim = request.claim
    said_already = claim is not None and claim.state is ClaimState.VOIDED and not claim.restored
    if request.follow_up.superseded_by and not said_already:
        yield Said.bold(say("card.superseded"))


def follow_up_line(request: Request, timezone: ZoneInfo, say: Words) -> str | None:
    """Where an approval stands now. Most are never claimed, and then there is nothing to say."""
    claim, result = request.claim, request.follow_up.result
    if result and result.unknown:
        return say("gates.card_unknown", at=moment(result.at, timezone))
    if result:
        return say("card.result", ok=result.ok, at=moment(result.at, timezone))
    if claim and claim.restored and claim.at:
        return say("card.voided_by_restore", at=moment(claim.at, timezone))
    if claim and claim.stale_at and request.context.gate:
        return say("gates.card_not_run_yet", at=moment(claim.stale_at, timezone))
    if claim and (claim.at or claim.expected):
        at = claim.at or claim.stale_at
        return say("card.claim", state=claim.state.value, at=moment(at, timezone) if at else None)
    return None
