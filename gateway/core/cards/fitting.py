"""Making cards, messages and notices fit a chat platform, by shortening or splitting them."""

from collections.abc import Callable, Iterator, Sequence

from gateway.infra.text.escaping import one_line, shorten
from gateway.model.cards import Aside, Attachment, Card, Code, Said, Span
from gateway.ports.desk import Reaction

_SHORTEST_LINE = 20
_LONGEST_NOTICE = 200  # the most that a `Reaction` may hold


def shorten_lines(lines: Sequence[str], room: int = 1200) -> str:
    """The longest lines give way first, so that one long value does not push out the rest."""
    most = room
    while most > _SHORTEST_LINE and sum(min(len(line), most) + 1 for line in lines) > room:
        most = most * 9 // 10
    return shorten("\n".join(shorten(line, most) for line in lines), room)


def notice(text: str, *, refused: bool = False, private: bool = True) -> Reaction:
    """A reaction whose text is cut to the one short line that every platform can show."""
    return Reaction(shorten(one_line(text), _LONGEST_NOTICE), refused, private)


def split_message(text: str, fits: Callable[[Card], bool]) -> Iterator[Card]:
    """Plain text of any length, as messages that each fit."""
    rest = text.strip()
    while rest:
        size = _first_piece(rest, 4000, lambda piece: fits(_message(piece)))
        yield _message(rest[:size].rstrip("\n"))
        rest = rest[size:].lstrip()


def split_attachment(attachment: Attachment, fits: Callable[[Card], bool]) -> list[Card]:
    """A file as numbered messages, for a chat that takes no files."""
    pieces, rest = [], attachment.text
    most = len(rest)  # no piece's number is longer, so it is safe to measure with

    def part(piece: str, number: int = most, of: int = most) -> Card:
        label = f"{attachment.filename} ({number}/{of})"
        return Card(label, (Aside(label), Code(piece)))

    while rest:
        size = _first_piece(rest, 10_000, lambda piece: fits(part(piece)))
        pieces.append(rest[:size])
        rest = rest[size:]
    return [part(piece, number, len(pieces)) for number, piece in enumerate(pieces, 1)]


def split_text(text: str, fits: Callable[[str], bool]) -> Iterator[str]:
    """Pieces that each fit, and that join to the text."""
    while text:
        size = _first_piece(text, 10_000, fits)
        yield text[:size]
        text = text[size:]


def _first_piece(text: str, most: int, fits: Callable[[str], bool]) -> int:
    """The length of a start of the text that fits, and ends with a whole line if it can."""
    size = min(len(text), most)
    while size > 1 and not fits(text[:size]):
        size = size * 3 // 4
    line_end = text.rfind("\n", size // 2, size)
    return line_end + 1 if size < len(text) and line_end > 0 else size


def _message(text: str) -> Card:
    return Card(shorten(" ".join(text.split()), 100), (Said((Span(text),)),))
