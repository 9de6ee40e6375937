"""YAML as a tree that knows its lines. Scalars stay text, so an id keeps every digit.

The tree is built from the parser's events, not by its loader, which would turn ids into
numbers, follow aliases without limit, and quote the offending line, secret and all.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from gateway.infra.config.problems import Place, Report, abridge

_MAX_DEPTH = 32
_MAX_NODES = 100_000
_TOO_DEEP = f"This is nested more than {_MAX_DEPTH} levels deep. Flatten it."

_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_JSON_LITERAL = re.compile(r"true|false|-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?")
_ODD_SPACE = re.compile(r"[ -]*(\w+: *)?[\u00a0\u2000-\u200b\u202f\u3000\ufeff]")
_CURLY_QUOTED = re.compile(r"[“”„‘’].*[“”‘’]")
_STANDARD_TAG = re.compile(r"tag:yaml\.org,2002:(str|int|float|bool|seq|map)")
_NOT_TEXT = re.compile(r"[\0\ud800-\udfff]")

# The parser's own words say little to someone who made one of these common slips.
_FIXES = (
    (re.compile(r"^```"), "Remove the ``` lines around it."),
    (re.compile(r"^ *\t"), "YAML does not allow tabs for indentation. Indent with spaces."),
    (re.compile(r"\t"), "YAML does not allow a tab here. Use spaces."),
    (re.compile(r"^[ -]*when: .*(\"|: )"), "Put the whole condition in single quotes."),
    (re.compile(r"[\[{,][^\"']*\$\{"), 'Inside [...] or {...}, quote a variable: "${NAME}".'),
    (re.compile(r"\"[^\"]*\\"), "For a backslash, use single quotes around the value."),
    (re.compile(r"[\[,:-] *[*@`%]"), "Quote a value that starts with *, @, ` or %."),
)
_GENERAL_FIX = "Check the indentation, quotes and brackets here and just above."


@dataclass(frozen=True)
class Scalar:
    line: int
    text: str = field(repr=False)
    plain: bool = True  # written with no quotes

    @property
    def is_null(self) -> bool:
        return self.plain and self.text in _NULLS


@dataclass(frozen=True)
class Items:
    line: int
    items: tuple["Node", ...]


@dataclass(frozen=True)
class Entry:
    line: int  # of the key
    node: "Node"


@dataclass(frozen=True)
class Entries:
    line: int
    entries: Mapping[str, Entry]


Node = Scalar | Items | Entries


class _UnreadableError(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


def parse_yaml(text: str, file: Path, report: Report) -> Node | None:
    """The document's root, or None once the reason is reported."""
    # Editors leave tabs at the ends of lines, where YAML allows them but the parser does not.
    lines = [
        line.rstrip() if line.rstrip(" ").endswith("\t") else line for line in text.split("\n")
    ]
    try:
        return _parse(lines, file, report)
    except _UnreadableError as error:
        report.error(Place(file, error.line), str(error))
        return None


def as_json(node: Node) -> Any:
    """Data that has no schema of ours: its types are YAML's, and its keys stay as written."""
    if isinstance(node, Entries):
        return {key: as_json(entry.node) for key, entry in node.entries.items()}
    if isinstance(node, Items):
        return [as_json(item) for item in node.items]
    if node.is_null:
        return None
    if node.plain and _JSON_LITERAL.fullmatch(node.text.lower()):
        return json.loads(node.text.lower())
    return node.text


def _parse(lines: list[str], file: Path, report: Report) -> Node:
    for number, line in enumerate(lines, start=1):
        if _ODD_SPACE.match(line):
            raise _UnreadableError(number, "This line has a non-breaking space. Retype its spaces.")
    text = "\n".join(lines)
    try:
        return _Builder(YAML(typ="safe", pure=True).parse(text), file, report).document()
    except MarkedYAMLError as error:
        raise _explain(error, lines) from None
    except ReaderError as error:
        number = text.count("\n", 0, error.position) + 1
        raise _UnreadableError(number, "This line has a control character. Delete it.") from None
    except (ValueError, OverflowError, AssertionError):
        # The parser lets these out for an escape past Unicode's end, or an unknown %YAML version.
        message = "This is not valid YAML. Check its backslash escapes and any %YAML line."
        raise _UnreadableError(1, message) from None


def _explain(error: MarkedYAMLError, lines: list[str]) -> _UnreadableError:
    # An unclosed quote or a key with no colon is noticed only some lines after it.
    began_earlier = "while scanning" in (error.context or "") and error.context_mark
    mark = error.context_mark if began_earlier else error.problem_mark
    index = min(mark.line if mark else 0, len(lines) - 1)
    fix = next((fix for slip, fix in _FIXES if slip.search(lines[index])), _GENERAL_FIX)
    cause = re.sub(r"'[^' ]{12,}'", "'...'", error.problem or "it cannot be parsed")
    return _UnreadableError(index + 1, f"This is not valid YAML: {cause}. {fix}")


class _Builder:
    def __init__(self, stream: Iterator[events.Event], file: Path, report: Report) -> None:
        self._stream = stream
        self._file = file
        self._report = report
        self._anchors: dict[str, Node] = {}
        self._nodes = 0

    def document(self) -> Node:
        roots = [
            self._node(next(self._stream), depth=0)
            for event in self._stream
            if isinstance(event, events.DocumentStartEvent)
        ]
        filled = [root for root in roots if not (isinstance(root, Scalar) and root.is_null)]
        if len(filled) > 1:
            message = "A second YAML document starts here. Remove the `---` above it."
            raise _UnreadableError(filled[1].line, message)
        return filled[0] if filled else Scalar(1, "")

    def _node(self, event: events.Event, depth: int) -> Node:
        line = event.start_mark.line + 1
        if isinstance(event, events.AliasEvent):
            return self._alias(event.anchor, line, depth)
        self._count(line, depth)
        tag = getattr(event, "tag", None)
        if tag and not _STANDARD_TAG.fullmatch(tag):
            raise _UnreadableError(line, "YAML reads a leading ! as a tag. Quote the value.")
        node: Node
        if isinstance(event, events.ScalarEvent):
            node = self._checked(Scalar(line, event.value, plain=not event.style and not tag))
        elif isinstance(event, events.SequenceStartEvent):
            node = Items(line, tuple(self._children(depth)))
        else:
            node = Entries(line, self._entries(depth))
        if anchor := getattr(event, "anchor", None):
            self._anchors[anchor] = node
        return node

    def _children(self, depth: int) -> Iterator[Node]:
        for event in self._stream:
            if isinstance(event, events.CollectionEndEvent):
                return
            yield self._node(event, depth + 1)

    def _entries(self, depth: int) -> dict[str, Entry]:
        own: dict[str, Entry] = {}
        merged: dict[str, Entry] = {}
        children = self._children(depth)
        for key, node in zip(children, children, strict=True):
            if not isinstance(key, Scalar):
                raise _UnreadableError(key.line, "A key must be text. Quote a value with {{...}}.")
            if key.plain and key.text == "<<":
                merged = _merged(node, key.line) | merged
            elif first := own.get(key.text):
                place = Place(self._file, key.line, abridge(key.text))
                self._report.error(place, f"This key is already on line {first.line}. Keep one.")
            else:
                own[key.text] = Entry(key.line, node)
        return merged | own

    def _checked(self, scalar: Scalar) -> Scalar:
        if _NOT_TEXT.search(scalar.text):
            message = "A backslash escape here is not a character. Write the character itself."
            raise _UnreadableError(scalar.line, message)
        if scalar.plain and _CURLY_QUOTED.fullmatch(scalar.text):
            message = 'This value is in curly quotes. Use straight ones: "...".'
            self._report.error(Place(self._file, scalar.line), message)
        return scalar

    def _alias(self, anchor: str, line: int, depth: int) -> Node:
        if anchor not in self._anchors:
            message = "YAML reads a leading * as an alias, and no such anchor is set. Quote it."
            raise _UnreadableError(line, message)
        self._count_copy(self._anchors[anchor], line, depth)
        return self._anchors[anchor]

    def _count_copy(self, node: Node, line: int, depth: int) -> None:
        """An alias costs whoever reads it as much as a copy would."""
        self._count(line, depth)
        if isinstance(node, Items):
            for item in node.items:
                self._count_copy(item, line, depth + 1)
        elif isinstance(node, Entries):
            for entry in node.entries.values():
                self._count_copy(entry.node, line, depth + 1)

    def _count(self, line: int, depth: int) -> None:
        self._nodes += 1
        if depth > _MAX_DEPTH:
            raise _UnreadableError(line, _TOO_DEEP)
        if self._nodes > _MAX_NODES:
            message = f"With its aliases, this has over {_MAX_NODES:,} values. Make it smaller."
            raise _UnreadableError(line, message)


def _merged(node: Node, line: int) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for source in node.items if isinstance(node, Items) else (node,):
        if not isinstance(source, Entries):
            raise _UnreadableError(line, "`<<` merges mappings only. Give it an alias of one.")
        entries = {**source.entries, **entries}
    return entries
