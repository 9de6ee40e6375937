"""An asker's Markdown, operations and diffs as HTML. Their text is escaped, and none is hidden."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from markdown_it.tree import SyntaxTreeNode
from markupsafe import Markup, escape

from gateway.features.revisions.cards import visible_diff
from gateway.infra.text.escaping import exact, prose
from gateway.infra.text.markdown import markdown_tree
from gateway.model.revisions import Change

# Quotes and lists that are nested any deeper would leave no room for their text.
_DEEPEST = 12
_TAGS = {
    "paragraph": "p",
    "heading": "h3",  # one size, below the page's own headings
    "blockquote": "blockquote",
    "bullet_list": "ul",
    "ordered_list": "ol",
    "strong": "strong",
    "em": "em",
    "s": "s",
}

_LOOKS_LIKE_A_DIFF = re.compile(r"^(?:diff --git |@@ -\d|--- .*\n\+\+\+ )", re.MULTILINE)
_DIFF_ROLES = {"+": "added", "-": "removed", "@": "hunk"}
_FILE_HEADERS = ("--- ", "+++ ")
_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
_RIGHT_TO_LEFT_WORD = re.compile(f"([{_RIGHT_TO_LEFT}][{_RIGHT_TO_LEFT}\u200c\u200d]*)")


def markdown_html(text: str) -> Markup:
    if blocks := markdown_blocks(text):
        return blocks_html(blocks)
    return Markup('<p class="plain">{}</p>').format(prose(text).strip("\n"))


def markdown_blocks(text: str) -> list[SyntaxTreeNode]:
    """Empty if the text must be shown plain."""
    tree = markdown_tree(text)
    return [] if tree is None or _is_deeper(tree, _DEEPEST) else tree.children


def blocks_html(blocks: Iterable[SyntaxTreeNode]) -> Markup:
    return Markup().join(map(_draw, blocks))


def _is_deeper(node: SyntaxTreeNode, levels: int) -> bool:
    return levels < 0 or any(_is_deeper(child, levels - 1) for child in node.children)


def _children(node: SyntaxTreeNode) -> Markup:
    return blocks_html(node.children)


def _draw(node: SyntaxTreeNode) -> Markup:
    match node.type:
        case "text":
            return escape(node.content)
        case "softbreak" | "hardbreak":
            return Markup("<br>")
        case "code_inline":
            return Markup("<code>{}</code>").format(node.content)
        case "fence" | "code_block":
            info = Markup("<small>{}</small>").format(node.info) if node.info else ""
            return Markup("<pre>{}<code>{}</code></pre>").format(info, node.content.rstrip("\n"))
        case "hr":
            return Markup("<hr>")
        case "link":
            return _link(node)
        case "list_item":
            # The asker's own number, which a browser would otherwise replace by counting.
            number = Markup(' value="{}"').format(node.info) if node.info else ""
            return Markup("<li{}>{}</li>").format(number, _children(node))
        case kind if kind in _TAGS:
            # Each outermost block takes its direction from its own first letter.
            direction = Markup(' dir="auto"') if node.level == 0 and node.block else ""
            return Markup("<{0}{1}>{2}</{0}>").format(_TAGS[kind], direction, _children(node))
    return _children(node)


def _link(node: SyntaxTreeNode) -> Markup:
    target, label = str(node.attrs["href"]), _children(node)
    link = Markup('<a href="{0}" dir="ltr" target="_blank" rel="noreferrer">{0}</a>').format(target)
    if label != escape(target):
        link = Markup("{} ({})").format(label, link)
    title = node.attrs.get("title")
    return Markup("{} {}").format(link, prose(str(title))) if title else link


@dataclass(frozen=True, slots=True)
class Line:
    number: int
    text: str
    role: str = ""  # in a diff: `added`, `removed`, `hunk` or `file`
    is_code: bool = True
    ends: bool = True  # false for a part of a line that goes on past the edge of a fold

    @property
    def html(self) -> Markup:
        return in_order(self.text) if self.is_code else escape(self.text)


def operation_lines(operation: str, first: int = 1) -> Iterator[Line]:
    return _lines(exact(operation).removesuffix("\n"), is_code=True, first=first)


def prose_lines(text: str) -> Iterator[Line]:
    return _lines(prose(text).strip("\n"), is_code=False)


def change_lines(change: Change) -> Iterator[Line]:
    is_code = change.field in ("call", "operation")
    for number, line in enumerate(visible_diff(change).split("\n"), 1):
        yield Line(number, line, _DIFF_ROLES.get(line[:1], ""), is_code)


def _lines(text: str, *, is_code: bool, first: int = 1) -> Iterator[Line]:
    is_diff = _LOOKS_LIKE_A_DIFF.search(text) is not None
    in_a_hunk = False
    for number, line in enumerate(text.split("\n"), first):
        in_a_hunk = (in_a_hunk or line.startswith("@@")) and not line.startswith("diff ")
        yield Line(number, line, _role(line, in_a_hunk) if is_diff else "", is_code or is_diff)


def in_order(line: str) -> Markup:
    """Isolate each right-to-left word, or a browser would swap the arguments of `mv א ב`."""
    if line.isascii():
        return escape(line)
    parts = _RIGHT_TO_LEFT_WORD.split(line)
    return Markup().join(
        Markup("<bdi>{}</bdi>").format(part) if position % 2 else escape(part)
        for position, part in enumerate(parts)
    )


def _role(line: str, in_a_hunk: bool) -> str:
    # Inside a hunk, `--- x` may be the removal of `-- x`, which must not pass for a header.
    if line.startswith("diff ") or (line.startswith(_FILE_HEADERS) and not in_a_hunk):
        return "file"
    return _DIFF_ROLES.get(line[:1], "")
