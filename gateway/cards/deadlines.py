"""How an open card tells what happens if no one answers."""

from collections.abc import Iterator

from gateway.model.cards import Aside, Block, Quoted, Span
from gateway.model.requests import Request
from gateway.model.settings import Config
from gateway.rules.stages import last_resort, may_escalate
from gateway.text.moments import moment
from gateway.text.visible import one_line
from gateway.text.wording import Words


def deadline_blocks(request: Request, config: Config, say: Words) -> Iterator[Block]:
    timezone = config.timezone
    rules, ends_at = request.rules, request.expires_at
    if (tier_ends_at := request.stage_ends_at) and (ends_at is None or tier_ends_at < ends_at):
        if may_escalate(request, config):
            yield Aside(say("card.moves_on", at=moment(tier_ends_at, timezone)))
        else:
            ends_at = tier_ends_at
    if ends_at is None:
        return
    if last_resort(request) is not None:
        yield Aside(say("card.goes_to_owners", at=moment(ends_at, timezone)))
        return
    consequence = one_line(rules.consequence or "")
    line = say(
        "card.deadline",
        at=moment(ends_at, timezone),
        has_default=rules.default_response is not None,
        has_consequence=bool(consequence),
    )
    yield Aside(line)
    if consequence:
        yield Quoted((Span(consequence),))
