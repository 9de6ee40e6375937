"""How a card shows what changed since the version that it supersedes."""

from collections.abc import Iterable, Iterator

from gateway.infra.text.escaping import exact, prose
from gateway.infra.text.wording import Words
from gateway.model.cards import Aside, Block, Code, Said, Source
from gateway.model.revisions import Change, Revision

# A chat shows little or nothing of these fields, so no chat shows their diffs.
_ONLY_IN_THE_INBOX = ("details", "metadata")
_APPROVED_EXACTLY = ("call", "operation", "values")


def revision_blocks(revision: Revision, say: Words) -> Iterator[Block]:
    heading = say(
        "card.revised",
        # An override that does not know `withheld` must not say that the text is the same.
        changed=bool(revision.changes or revision.withheld),
        withheld=bool(revision.withheld),
        already_claimed=revision.already_claimed,
        grant_id=revision.grant_id,
    )
    yield Said.bold(heading)
    yield from _change_blocks(revision.changes, say)
    if first := revision.first:
        yield Said.bold(say("card.since_first", changed=bool(first.changes)))
        yield from _change_blocks(first.changes, say)


def visible_diff(change: Change) -> str:
    return exact(change.diff) if change.field in _APPROVED_EXACTLY else prose(change.diff)


def _change_blocks(changes: Iterable[Change], say: Words) -> Iterator[Block]:
    for change in changes:
        if change.field in _ONLY_IN_THE_INBOX:
            yield Aside(say("card.change_in_inbox", field=change.field))
            continue
        yield Aside(say("card.change", field=change.field, hidden=not change.diff))
        if change.diff:
            diff = visible_diff(change)
            yield Code(diff, Source(f"{change.field}-changes", diff))
