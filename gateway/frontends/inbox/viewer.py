"""The viewer of long texts and diffs, which shows their start and end and folds the rest away."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, takewhile
from typing import TypeVar

from markdown_it.tree import SyntaxTreeNode
from markupsafe import Markup

from gateway.frontends.inbox.markup import Line, blocks_html, markdown_blocks
from gateway.infra.text.escaping import prose

Item = TypeVar("Item")

# Length is counted in rows on a phone's screen, where a long line wraps.
_ROW = 36
_MOST_ROWS_UNFOLDED = 60
_ROWS_AT_THE_START = 14
_ROWS_AT_THE_END = 12
# A fold may begin or end inside a long line, between two of these.
_PIECE = re.compile(r".{1,200}$|.{1,199} |.{200}|^$")
_LONGEST_PART = 256 * 1024  # characters. A phone is slow to lay out more


@dataclass(frozen=True, slots=True)
class Folded:
    """HTML in three parts. A text that is short is all in `start`."""

    start: Markup
    middle: Markup | None = None
    end: Markup | None = None
    lines: int = 0  # in the middle
    characters: int = 0


@dataclass(frozen=True, slots=True)
class Part:
    """As much of a file as one page shows."""

    text: str
    number: int
    of: int
    first_line: int


def part_of(text: str, number: int) -> Part:
    """Parts end with a line where they can. A number past either end gives the nearest part."""
    starts = [0]
    while (end := starts[-1] + _LONGEST_PART) < len(text):
        starts.append(text.rfind("\n", end - _LONGEST_PART // 2, end) + 1 or end)
    number = min(max(number, 1), len(starts))
    start, end = [*starts, len(text)][number - 1 : number + 1]
    return Part(text[start:end], number, len(starts), text.count("\n", 0, start) + 1)


def is_long(text: str) -> bool:
    return _rows(text) > _MOST_ROWS_UNFOLDED


def fold_lines(lines: Iterable[Line]) -> Folded:
    whole = list(lines)
    if sum(_rows(line.text) for line in whole) <= _MOST_ROWS_UNFOLDED:
        return Folded(_lines_html(whole))
    pieces = _without_blank_ends([piece for line in whole for piece in _pieces(line)])
    start, middle, end = _in_three(pieces, lambda piece: _rows(piece.text))
    count = middle[-1].number - middle[0].number + 1 if middle else 0
    characters = sum(len(piece.text) for piece in middle)
    return Folded(_lines_html(start), _lines_html(middle), _lines_html(end), count, characters)


def fold_markdown(text: str) -> Folded | None:
    """Folded between its blocks. None if that cannot show both its start and its end."""
    blocks, source = markdown_blocks(text), prose(text).split("\n")

    def source_of(block: SyntaxTreeNode) -> str:
        first, last = block.map or (0, 0)
        return "\n".join(source[first:last])

    start, middle, end = _in_three(blocks, lambda block: _rows(source_of(block)))
    if not (start and end):
        return None
    hidden = "\n".join(map(source_of, middle))
    count = hidden.count("\n") + 1
    return Folded(blocks_html(start), blocks_html(middle), blocks_html(end), count, len(hidden))


def _in_three(
    items: Sequence[Item], rows_of: Callable[[Item], int]
) -> tuple[Sequence[Item], Sequence[Item], Sequence[Item]]:
    def how_many_fit(candidates: Iterable[Item], rows: int) -> int:
        totals = accumulate(map(rows_of, candidates))
        return len(list(takewhile(lambda total: total <= rows, totals)))

    start = how_many_fit(items, _ROWS_AT_THE_START)
    end = len(items) - how_many_fit(reversed(items[start:]), _ROWS_AT_THE_END)
    return items[:start], items[start:end], items[end:]


def _rows(text: str) -> int:
    return sum(len(line) // _ROW + 1 for line in text.split("\n"))


def _pieces(line: Line) -> list[Line]:
    *first, last = _PIECE.findall(line.text)
    if not first:
        return [line]
    return [*(replace(line, text=text, ends=False) for text in first), replace(line, text=last)]


def _without_blank_ends(pieces: list[Line]) -> list[Line]:
    """Blank lines must not take the place of the first or the last words."""
    filled = [position for position, piece in enumerate(pieces) if piece.text.strip()]
    return pieces[filled[0] : filled[-1] + 1] if filled else pieces


def _lines_html(pieces: Iterable[Line]) -> Markup:
    """Not in a template, which takes several times as long over many thousands of lines."""
    drawn = []
    for _, of_one_line in groupby(pieces, lambda piece: piece.number):
        *first, line = of_one_line
        if first:
            line = replace(line, text="".join(piece.text for piece in (*first, line)))
        role = f"{line.role} {'' if line.is_code else 'words'}".strip()
        end = "\n" if line.ends else ""
        drawn.append(f'<code class="{role}" data-line="{line.number}">{line.html}{end}</code>')
    return Markup("".join(drawn))
