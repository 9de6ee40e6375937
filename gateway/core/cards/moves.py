"""Card lines for a request that a reassignment or an edit has put to other people."""

from collections.abc import Iterable, Iterator

from gateway.core.logic.tiers import current_responders
from gateway.core.logic.votes import approvals_missing, approvers
from gateway.infra.text.escaping import shorten
from gateway.infra.text.markdown import plain_spans
from gateway.infra.text.wording import Words
from gateway.model.cards import Aside, Block, Quoted
from gateway.model.requests import Request
from gateway.model.routes import ONLY_TIER, OWNERS, Stage

# With the line above it, it must leave a card room for what was asked. The inbox has all of it.
_LONGEST_REASON = 300
_LONGEST_LINE = 300


def move_blocks(request: Request, say: Words) -> Iterator[Block]:
    """Tells the new people why they have it."""
    if move := current_responders(request).stage.moved:
        yield Aside(move_line(request, say, has_reason=move.reason is not None))
        if move.reason:
            yield Quoted(plain_spans(shorten(move.reason, _LONGEST_REASON)))


def move_line(request: Request, say: Words, *, has_reason: bool) -> str:
    """Where the request has gone. Empty if it came to its stage along its route."""
    stage = current_responders(request).stage
    if stage.moved is None:
        return ""
    line = say(
        "card.moved_by_edit" if stage.moved.by_editing else "card.reassigned",
        by=stage.moved.by,
        to=_whom(stage, say),
        rule=request.rules.rule,
        has_reason=has_reason,
    )
    return shorten(line, _LONGEST_LINE)


def editor_line(before: Request, after: Request, editor: str, say: Words) -> str | None:
    """What someone is told whose edit has just put the request under another rule."""
    if not after.pending or after.votes_and_advice.edit == before.votes_and_advice.edit:
        return None
    return say(
        "forms.edit_moved_it",
        rule=after.rules.rule,
        to=say("card.names", names=_whom(current_responders(after).stage, say)),
        counts=editor in approvers(after),
        missing=approvals_missing(after),
    )


def targets_in_words(targets: Iterable[str], say: Words) -> list[str]:
    parts = (target.partition(":") for target in targets)
    return [say("card.target", sort=sort, name=name) for sort, _, name in parts]


def _whom(stage: Stage, say: Words) -> list[str]:
    return targets_in_words([OWNERS] if stage.to == ONLY_TIER.to else stage.to, say)
