"""Comparing a request with an earlier version of it, line by line, for a person to read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from gateway.core.logic.ask_fields import ASK_FIELDS
from gateway.core.logic.tiers import is_delegated
from gateway.model.requests import Request
from gateway.model.revisions import Change, FirstVersion, Revision, Section
from gateway.model.routes import ADDRESSEE, OWNERS

GAP = "…"

# Matching takes at least quadratic time. Past this many pairs of lines, show old and new whole.
_MOST_PAIRS = 100_000

_Run = tuple[str, Sequence[str]]  # lines that share a mark
_SAME, _REMOVED, _ADDED = "  ", "- ", "+ "


def revision_of(older: Request, newer: Request, first: Request | None) -> Revision:
    """Compare with the first version too, as small steps can add up to a large change."""
    since_first = None
    if first and not _has_new_readers(newer, first):
        since_first = FirstVersion(hitl_id=first.id, changes=_changes(first, newer))
    if _has_new_readers(newer, older):
        return Revision(supersedes=older.id, changes=(), withheld=True, first=since_first)
    return Revision(supersedes=older.id, changes=_changes(older, newer), first=since_first)


def with_diff_withheld_if_moved(before: Request, moved: Request) -> Request:
    """An edit can take a revision to another rule, whose people never had its older versions."""
    revision = moved.payload.revision
    if revision is None or not _has_new_readers(moved, before):
        return moved
    withheld = revision.model_copy(update={"changes": (), "first": None, "withheld": True})
    return replace(moved, payload=moved.payload.model_copy(update={"revision": withheld}))


def _has_new_readers(newer: Request, older: Request) -> bool:
    """A diff quotes the older version, which a rule may have put to other people."""
    return not _named_by_its_rule(newer) <= _named_by_its_rule(older)


def _named_by_its_rule(request: Request) -> set[str]:
    rules = request.rules
    if not (is_delegated(request) if rules.owners_only else rules.routed_by_rule):
        return set()
    named = {name for stage in rules.stages for name in stage.people if name not in stage.recalled}
    return named - {OWNERS, ADDRESSEE}


def _changes(older: Request, newer: Request) -> tuple[Change, ...]:
    before, after = _lines_by_section(older), _lines_by_section(newer)
    changes = []
    for section, old in before.items():
        if old != after[section]:
            changes.append(Change(field=section, diff=diff(old, after[section])))
        elif _digests_differ(_digest(older, section), _digest(newer, section)):
            changes.append(Change(field=section, diff=""))
    return tuple(changes)


def _lines_by_section(request: Request) -> dict[Section, list[str]]:
    lines: dict[Section, list[str]] = defaultdict(list)
    for field in ASK_FIELDS.values():
        for section, read in field.diff.items():
            lines[section] += [line for text in read(request) for line in text.split("\n")]
    return lines


def _digest(request: Request, section: Section) -> str | None:
    """A digest is taken before redaction, so it tells apart two texts that read the same."""
    if section == "operation":
        return request.rules.operation_digest
    if section == "attachments":  # an id is such a digest
        files = request.payload.attachments or ()
        return " ".join(it.attachment_id for it in files if it.hidden_characters)
    # Editable arguments hold no secret, and may have been edited since the digest was taken.
    is_compared = section == "call" and request.payload.editable is None
    return request.rules.call_digest if is_compared else None


def _digests_differ(one: str | None, other: str | None) -> bool:
    return one is not None and other is not None and one != other


def diff(old: Sequence[str], new: Sequence[str]) -> str:
    """Every line of either text is marked, so that none can pass for a change."""
    runs = [run for run in _runs(old, new) if run[1]]
    shown: list[str] = []
    for position, (mark, lines) in enumerate(runs):
        marked = [mark + line for line in lines]
        if mark == _SAME:
            after_change = marked[:1] if position > 0 else []
            before_change = marked[-1:] if position < len(runs) - 1 else []
            if len(marked) > len(after_change) + len(before_change) + 1:
                marked = [*after_change, GAP, *before_change]
        shown += marked
    return "\n".join(shown)


def _runs(old: Sequence[str], new: Sequence[str]) -> Iterator[_Run]:
    start = _shared_start(old, new)
    end = _shared_start(old[start:][::-1], new[start:][::-1])
    yield _SAME, old[:start]
    yield from _matched(old[start : len(old) - end], new[start : len(new) - end])
    yield _SAME, old[len(old) - end :]


def _shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    both = min(len(old), len(new))
    return next((index for index in range(both) if old[index] != new[index]), both)


def _matched(old: Sequence[str], new: Sequence[str]) -> Iterator[_Run]:
    if len(old) * len(new) > _MOST_PAIRS:
        yield from ((_REMOVED, old), (_ADDED, new))
        return
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(a=old, b=new).get_opcodes():
        if tag == "equal":
            yield _SAME, old[old_start:old_end]
        else:
            yield _REMOVED, old[old_start:old_end]
            yield _ADDED, new[new_start:new_end]
