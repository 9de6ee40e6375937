"""An asker's Markdown as HTML. It hides nothing, and every link shows its target."""

from markdown_it.tree import SyntaxTreeNode
from markupsafe import Markup, escape

from gateway.text.markdown import markdown_tree
from gateway.text.visible import prose

# Nested any deeper, quotes and lists would squeeze their text out of sight.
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


def markdown_html(text: str) -> Markup:
    tree = markdown_tree(text)
    if tree is None or _is_deeper(tree, _DEEPEST):
        return Markup('<p class="plain">{}</p>').format(prose(text).strip("\n"))
    return _children(tree)


def _is_deeper(node: SyntaxTreeNode, levels: int) -> bool:
    return levels < 0 or any(_is_deeper(child, levels - 1) for child in node.children)


def _children(node: SyntaxTreeNode) -> Markup:
    return Markup().join(map(_draw, node.children))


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
