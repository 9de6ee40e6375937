"""Cutting long texts down to their start and their end, and making a file of each."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from gateway.features.evidence.model import WholeText
from gateway.infra.text.escaping import exact, prose
from gateway.infra.text.wording import Words
from gateway.model.cards import Aside, Block, Code, Quoted, Source, Span, text_of

# The most characters that a card may show of one text, tried in this order.
_LENGTHS = (3000, 2400, 1900, 1500, 1200, 900, 700, 500, 350, 200)
_MOST_FILES = 12


@dataclass(frozen=True, slots=True)
class Excerpt:
    """As much of what was asked as a card shows, and the files that hold the rest."""

    blocks: tuple[Block, ...]
    files: tuple[WholeText, ...] = ()


class LongText:
    """What a request asks, for a card that may have no room for all of it."""

    def __init__(self, blocks: Sequence[Block], request_id: str, say: Words) -> None:
        self._blocks = blocks
        self._say = say
        self._files = list(_files_of_each(blocks, request_id))
        together = _all_in_one(blocks)
        self._one_file = _whole_text(f"request-{request_id}.txt", together, together)

    def keys_among(self, keys: Collection[str]) -> set[str]:
        own = {file.key for files in self._files for file in files} | {self._one_file.key}
        return own.intersection(keys)

    def ever_shorter(self, stay_cut: set[str]) -> Iterator[Excerpt]:
        """All texts are cut alike, so none pushes another out. `stay_cut` has keys of files."""
        for most in _LENGTHS:
            files = self._files_of_texts_over(most)
            if 0 < len(files) <= _MOST_FILES and stay_cut <= {file.key for file in files}:
                yield Excerpt(shortened(self._blocks, most, self._say), files)
        # There are so many texts that some must be left out.
        for count in reversed(range(min(len(self._blocks) // 2, _MOST_FILES) + 1)):
            yield Excerpt(self._first_and_last(count), (self._one_file,))

    def _files_of_texts_over(self, most: int) -> tuple[WholeText, ...]:
        pairs = zip(self._blocks, self._files, strict=True)
        return tuple(file for block, files in pairs if len(text_of(block)) > most for file in files)

    def _first_and_last(self, count: int) -> tuple[Block, ...]:
        end = len(self._blocks) - count
        between = "\n".join(map(text_of, self._blocks[count:end]))
        gap = [_gap(between, self._say)] if between else []
        first, last = (
            shortened(blocks, _LENGTHS[-1], self._say)
            for blocks in (self._blocks[:count], self._blocks[end:])
        )
        return (*first, *gap, *last)


def shortened(blocks: Sequence[Block], most: int, say: Words) -> tuple[Block, ...]:
    """The blocks, with the middle left out of each that has more than `most` characters."""
    return tuple(part for block in blocks for part in _start_and_end(block, most, say))


def _start_and_end(block: Block, most: int, say: Words) -> tuple[Block, ...]:
    text = text_of(block)
    if len(text) <= most:
        return (block,)
    # Blank lines at the very end must not take the place of the last words.
    last = len(text.rstrip())
    if last <= most:
        return _slice(block, 0, max(last, 1)), _gap(text[last:], say)
    half = most * 9 // 20
    start_ends, end_starts = half, last - half
    if (line_break := text.rfind("\n", half // 2, half)) > 0:
        start_ends = line_break
    if (line_break := text.find("\n", end_starts, last - half // 2)) > 0:
        end_starts = line_break + 1
    # The gap is in the gateway's own words, so no text can pretend to have one.
    return (
        _slice(block, 0, start_ends),
        _gap(text[start_ends:end_starts], say),
        _slice(block, end_starts, last),
    )


def _gap(left_out: str, say: Words) -> Aside:
    lines = left_out.count("\n") - 1
    return Aside(say("evidence.left_out", lines=max(lines, 0), characters=len(left_out)))


def _slice(block: Block, start: int, end: int) -> Block:
    if isinstance(block, Code | Aside):
        return replace(block, text=block.text[start:end])
    spans: list[Span] = []
    offset = 0
    for span in block.spans:
        text = span.text[max(start - offset, 0) : max(end - offset, 0)]
        offset += len(span.text)
        if span.link and text and text != span.text:
            spans.append(Span(text, code=True))  # half a URL leads somewhere else
        elif text:
            spans.append(replace(span, text=text))
    return replace(block, spans=tuple(spans))


def _files_of_each(blocks: Sequence[Block], request_id: str) -> Iterator[tuple[WholeText, ...]]:
    sources = [_source_of(block) for block in blocks]
    in_all, so_far = Counter(source.name for source in sources), Counter[str]()
    for block, source in zip(blocks, sources, strict=True):
        so_far[source.name] += 1
        name = f"{source.name}-{so_far[source.name]}" if in_all[source.name] > 1 else source.name
        filename, shown = f"{name}-{request_id}.txt", text_of(block)
        if _has_invisible_characters(source.text, isinstance(block, Code)):
            # A program needs the exact text, but it could deceive a reader.
            escaped = _whole_text(f"{name}-escaped-{request_id}.txt", shown, shown)
            yield _whole_text(filename, source.text, None), replace(escaped, escapes=True)
        else:
            yield (_whole_text(filename, source.text, shown),)


def _source_of(block: Block) -> Source:
    source = block.source if isinstance(block, Quoted | Code) else None
    return source or Source("text", text_of(block))


def _has_invisible_characters(text: str, is_code: bool) -> bool:
    """Tabs and Windows line ends read well enough in a file."""
    tidied = text.replace("\r\n", "\n").replace("\t", " ")
    return tidied != (exact(tidied) if is_code else prose(tidied))


def _whole_text(filename: str, text: str, shown: str | None) -> WholeText:
    key = hashlib.sha256(f"{filename}\n{text}".encode(errors="backslashreplace")).hexdigest()
    return WholeText(key[:32], filename, text, shown)


def _all_in_one(blocks: Sequence[Block]) -> str:
    """Others' words stay set apart here, so that they cannot pass for ours."""
    paragraphs = []
    for block in blocks:
        text = text_of(block)
        if isinstance(block, Quoted):
            text = "\n".join(f"> {line}" for line in text.split("\n"))
        paragraphs.append(text)
    return "\n\n".join(paragraphs) + "\n"
