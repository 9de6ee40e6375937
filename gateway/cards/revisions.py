"""How a card shows what changed since the version that it supersedes."""

from collections.abc import Iterator

from gateway.model.cards import Aside, Block, Code, Said
from gateway.model.revisions import Change, Revision
from gateway.text.visible import exact, prose
from gateway.text.wording import Words


def revision_blocks(revision: Revision, say: Words) -> Iterator[Block]:
    heading = say(
        "card.revised",
        changed=bool(revision.changes),
        already_claimed=revision.already_claimed,
        grant_id=revision.grant_id,
    )
    yield Said.bold(heading)
    for change in revision.changes:
        yield Aside(say("card.change", field=change.field, hidden=not change.diff))
        if change.diff:
            yield Code(visible_diff(change))


def visible_diff(change: Change) -> str:
    return exact(change.diff) if change.field in ("operation", "values") else prose(change.diff)
