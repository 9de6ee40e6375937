"""Markdown as styled spans. It may restyle the asker's words, but never hide any."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from gateway.infra.text.escaping import prose
from gateway.model.cards import Span

# Longer text fits no card, and parsing it could be slow.
_LONGEST = 20_000
_MOST_LOOKAHEAD = 1_000_000
_STYLES = {"strong": "bold", "heading": "bold", "em": "italic", "s": "strike"}
_BLOCK_HOLDERS = frozenset({"root", "blockquote", "list_item"})


class _WebLinksOnly(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://"))


# References, images, tables and entities can each carry text that is never drawn.
_PARSER = _WebLinksOnly("js-default").disable(["reference", "image", "table", "entity"])


def plain_spans(text: str) -> tuple[Span, ...]:
    shown = prose(text).strip("\n")
    return (Span(shown),) if shown.strip() else ()


def markdown_spans(text: str) -> tuple[Span, ...]:
    parsed = _parse(text)
    return parsed[1] if parsed else plain_spans(text)


def markdown_tree(text: str) -> SyntaxTreeNode | None:
    """For a surface that draws blocks itself. None if the text must be shown plain."""
    parsed = _parse(text)
    return parsed[0] if parsed else None


@lru_cache(maxsize=8)  # one text is drawn several times over: cards, their edits, its page
def _parse(text: str) -> tuple[SyntaxTreeNode, tuple[Span, ...]] | None:
    if len(text) > _LONGEST or _lookahead(text) > _MOST_LOOKAHEAD:
        return None
    source = prose(text)
    try:
        tree = SyntaxTreeNode(_PARSER.parse(source))
        spans = _joined(_draw(tree, Span(""), depth=0))
    except RecursionError:
        return None
    # The parser drops what is nested too deeply. Whatever the cause, lose no letter or digit.
    if _letters(source) - _letters("".join(span.text for span in spans)):
        return None
    return tree, spans


def _lookahead(text: str) -> int:
    """From each bracket, the parser may read on to the end of its paragraph."""
    return sum(paragraph.count("[") * len(paragraph) for paragraph in text.split("\n\n"))


def _draw(node: SyntaxTreeNode, style: Span, depth: int) -> Iterator[Span]:
    match node.type:
        case "text":
            yield replace(style, text=node.content)
        case "softbreak" | "hardbreak":
            yield Span("\n")
        case "code_inline":
            yield Span(node.content, code=True)
        case "fence" | "code_block":
            yield Span(f"{node.info}\n" if node.info else "", italic=True)
            yield Span(node.content.rstrip("\n"), code=True)
        case "hr":
            yield Span("———")
        case "link":
            yield from _draw_link(node, style, depth)
        case "bullet_list" | "ordered_list":
            yield from _draw_list(node, style, depth)
        case _:
            yield from _draw_children(node, style, depth)


def _draw_children(node: SyntaxTreeNode, style: Span, depth: int) -> Iterator[Span]:
    if node.type in _STYLES:
        style = replace(style, **{_STYLES[node.type]: True})  # type: ignore[arg-type]
    for position, child in enumerate(node.children):
        if position and node.type in _BLOCK_HOLDERS:
            yield Span("\n\n" if node.type == "root" else "\n")
        if node.type == "blockquote":
            yield Span("> ")
        yield from _draw(child, style, depth)


def _draw_link(node: SyntaxTreeNode, style: Span, depth: int) -> Iterator[Span]:
    target = Span(str(node.attrs["href"]), link=True)
    label = list(_draw_children(node, style, depth))
    if "".join(span.text for span in label) == target.text:
        yield target
    else:
        yield from (*label, Span(" ("), target, Span(")"))
    if title := node.attrs.get("title"):
        yield Span(f" {prose(str(title))}")


def _draw_list(node: SyntaxTreeNode, style: Span, depth: int) -> Iterator[Span]:
    for position, item in enumerate(node.children):
        marker = f"{item.info}." if node.type == "ordered_list" else "•"
        line_break = "\n" if position else ""
        yield Span(f"{line_break}{'  ' * depth}{marker} ")
        yield from _draw(item, style, depth + 1)


def _joined(spans: Iterator[Span]) -> tuple[Span, ...]:
    runs = groupby((span for span in spans if span.text), key=lambda span: replace(span, text=""))
    return tuple(replace(style, text="".join(span.text for span in run)) for style, run in runs)


def _letters(text: str) -> Counter[str]:
    return Counter(filter(str.isalnum, text))
