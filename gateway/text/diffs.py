"""What changed between two texts, line by line, for a person to read."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

GAP = "…"

# Matching takes at least quadratic time. Past this many pairs of lines, show old and new whole.
_MOST_PAIRS = 100_000

_Run = tuple[str, Sequence[str]]  # lines that share a mark
_SAME, _REMOVED, _ADDED = "  ", "- ", "+ "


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
