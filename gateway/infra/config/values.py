"""Reading settings out of a YAML file, or out of a Markdown file's front matter.

A method that meets a mistake reports it and returns its default, so reading goes on and one
run finds every mistake. The caller throws the result away if the report has failed.
"""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import TypeVar

from gateway.infra.config.files import SavedFile
from gateway.infra.config.problems import Place, Report, abridge, respell, suggest
from gateway.infra.config.variables import Variables
from gateway.infra.config.yaml_tree import Entries, Items, Node, Scalar, parse_yaml

Default = TypeVar("Default")

_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:_[0-9]+)*(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,2})?")
_FLAGS = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}

_FRONT_MATTER_START = re.compile(r"\s*-{3,}\s*")
_FRONT_MATTER_END = re.compile(r"(-{3,}|\.\.\.)\s*")
_LIMITS = re.compile(r"(?i)(asking|prompt_?flags):")
_SETTING = re.compile(r"[a-z]\w*:(\s.*)?")


@dataclass(frozen=True)
class Setting:
    """What the manual says of one key. `make docs` writes its tables from these."""

    holds: str
    meaning: str = ""  # a key that only groups other keys needs none
    default: object = None
    required: bool = False
    keys: Mapping[str, "Setting"] = field(default_factory=dict)  # those under it


@dataclass(frozen=True)
class Value:
    """One setting, with its place in the file and the report that takes its mistakes."""

    node: Node | None  # None: the key is not in the file
    place: Place
    report: Report
    variables: Variables | None = None  # None leaves `${...}` as it is
    shared: bool = False  # another program reads this file too, so unknown keys only warn

    def fail(self, message: str, dangling: str | None = None) -> None:
        # A message may quote the value, but never what a variable put in it.
        if isinstance(self.node, Scalar):
            message = message.replace(repr(self._expanded.strip()), self.shown)
        self.report.error(self.place, message, dangling)

    def warn(self, message: str) -> None:
        self.report.warn(self.place, message)

    @property
    def shown(self) -> str:
        """The value as it was typed, for a message. Never use it for a secret."""
        typed = self.node.text.strip() if isinstance(self.node, Scalar) else "..."
        return repr(typed if re.fullmatch(r"\$\{\w+(:-)?\}", typed) else abridge(typed))

    @property
    def written(self) -> bool:
        return self.node is not None

    @property
    def empty(self) -> bool:
        """Left out, null or blank, as from an optional variable: all mean the default."""
        if isinstance(self.node, Scalar):
            return self.node.is_null or not self._expanded.strip()
        return self.node is None

    def verbatim(self) -> str:
        """The exact text, with its spaces, even if it reads `null`."""
        if isinstance(self.node, Items | Entries):
            self.fail("This takes one value, not a list or a mapping. If it is text, quote it.")
        return self._expanded

    def text(self, default: str = "") -> str:
        return default if self.empty else self.verbatim().strip() or default

    def required(self, fix: str) -> str:
        if self.empty:
            self.fail(f"This is {'empty' if self.written else 'missing'}. {fix}")
        return self.text()

    def flag(self, default: bool) -> bool:
        text = self.text().lower()
        if text and text not in _FLAGS:
            self.fail(f"{self.shown} is neither true nor false. Use one of those.")
        return _FLAGS.get(text, default)

    def integer(self, default: Default, least: int, most: int) -> int | Default:
        number = self._decimal(least, most)
        if number is None:
            return default
        if number != int(number):
            self.fail(f"{self.shown} is not a whole number. Leave out the fraction.")
        return int(number)

    def number(self, default: Default, least: int, most: int) -> float | Default:
        number = self._decimal(least, most)
        return default if number is None else float(number)

    def choice(self, options: Collection[str], what: str) -> str | None:
        """One of an enumeration, in any letter case."""
        text = self.text()
        option = respell(text, options)
        if text and option is None:
            self.fail(f"{self.shown} is not {what}. {suggest(text, options)}")
        return option

    def reference(self, names: Collection[str], what: str) -> str | None:
        """The exact name of something that is defined elsewhere."""
        text = self.text()
        if text and text not in names:
            self.fail(f"{self.shown} is not {what}. {suggest(text, names)}")
        return text if text in names else None

    def holder(self, sort: str, names: Collection[str], what: str) -> str | None:
        """Like `reference`, for a person or key. A dangling name is returned all the same."""
        text = self.text()
        if text and text not in names:
            self.fail(f"{self.shown} is not {what}. {suggest(text, names)}", f"{sort}:{text}")
        return text or None

    def items(self) -> list["Value"]:
        """A list's items. One value stands for a list of one."""
        if not isinstance(self.node, Items):
            return [] if self.empty else [self]
        return [
            self._child(item, item.line, f"{self.place.key}[{index}]")
            for index, item in enumerate(self.node.items)
        ]

    def words(self) -> list["Value"]:
        """A list of names, where `a, b` is a list that lacks its brackets."""
        if isinstance(self.node, Scalar) and self.node.plain and "," in self.text():
            self.fail("Put a list in brackets, as in [a, b]. If this is one value, quote it.")
            return []
        items = self.items()
        for item in items:
            if item.empty:
                item.fail("This is empty. Fill it in, or remove it.")
        return [item for item in items if not item.empty]

    def entries(self) -> dict[str, "Value"]:
        """A mapping whose keys are the user's own, as they were written."""
        if not isinstance(self.node, Entries):
            if not self.empty:
                self.fail("This takes `key: value` pairs, with a space after each colon.")
            return {}
        return {
            key: self._child(entry.node, entry.line, self._path(_shown_key(key)))
            for key, entry in self.node.entries.items()
        }

    def section(self, *known: str) -> Mapping[str, "Value"]:
        """A mapping whose keys are ours. The result has every known key, written or not."""
        found: dict[str, Value] = {}
        for key, value in self.entries().items():
            name = respell(key, known)
            if name is None:
                value._unknown_key(key, known)
            elif name in found:
                value.fail(f"This key is already on line {found[name].place.line}. Keep one.")
            else:
                found[name] = value
        return {name: found.get(name) or self._missing(name) for name in known}

    def unless_foreign(self, read: Callable[["Value"], Default]) -> Default | None:
        """For a key that another program may have too: a value that is not ours only warns."""
        trial = Report()
        setting = read(replace(self, report=trial))
        for problem in trial.problems:
            self.warn(f"Sayso ignores this. {problem.message}")
        return None if trial.failed else setting

    def _unknown_key(self, key: str, known: Collection[str]) -> None:
        start = _first_word(key)
        if start != key and respell(start, known):
            self.fail(f"Write `{start}: value`, with a colon and then a space.")
        elif self.shared:
            self.warn(f"Sayso does not know this key, and ignores it. {suggest(key, known)}")
        else:
            self.fail(f"This key is unknown. {suggest(key, known)}")

    def _missing(self, name: str) -> "Value":
        # What is not a mapping at all has been reported, and lacks every key for that reason.
        malformed = not self.empty and not isinstance(self.node, Entries)
        missing = self._child(None, self.place.line, self._path(name))
        return replace(missing, report=Report()) if malformed else missing

    def _decimal(self, least: int, most: int) -> Decimal | None:
        text = self.text()
        if not text:
            return None
        if not _NUMBER.fullmatch(text):
            self.fail(f"{self.shown} is not a number. Write digits, with no unit and no comma.")
            return None
        if not least <= Decimal(text) <= most:
            self.fail(f"{self.shown} is out of range. Use a number from {least} to {most}.")
            return None
        return Decimal(text)

    @cached_property
    def _expanded(self) -> str:
        text = self.node.text if isinstance(self.node, Scalar) else ""
        try:
            return self.variables.expand(text) if self.variables else text
        except ValueError as error:
            self.report.error(self.place, str(error))
            return ""

    def _child(self, node: Node | None, line: int | None, key: str) -> "Value":
        return replace(self, node=node, place=Place(self.place.file, line, key))

    def _path(self, key: str) -> str:
        return f"{self.place.key}.{key}" if self.place.key else key


def _first_word(key: str) -> str:
    return re.split(r"[:=\s]", key, maxsplit=1)[0]


def _shown_key(key: str) -> str:
    """In `{token:abc}` the whole of `token:abc` is the key, so its end may be a secret."""
    start = _first_word(key)
    return abridge(key) if start == key else f"{abridge(start)}..."


@dataclass(frozen=True)
class Markdown:
    settings: Value
    body: str  # with no blank lines around it
    body_line: int


def read_yaml(
    file: SavedFile, report: Report, variables: Variables | None = None, shared: bool = False
) -> Value | None:
    """The file's root, or None once the reason is reported."""
    text = file.text(report)
    root = None if text is None else parse_yaml(text, file.path, report)
    if root is None:
        return None
    return Value(root, Place(file.path, root.line), report, variables, shared)


def read_markdown(file: SavedFile, report: Report, shared: bool = False) -> Markdown | None:
    """The file's front matter and body, or None once the reason is reported."""
    text = file.text(report)
    if text is None:
        return None
    lines = text.split("\n")
    opening = _first_filled(lines, 0)
    place = Place(file.path, min(opening + 1, len(lines)))
    if opening == len(lines) or not _FRONT_MATTER_START.fullmatch(lines[opening]):
        return _markdown(Value(Scalar(1, ""), place, report), lines, opening)
    rest = range(opening + 1, len(lines))
    closing = next((index for index in rest if _FRONT_MATTER_END.fullmatch(lines[index])), None)
    if closing is None:
        report.error(place, "The front matter is never closed. End it with a line of `---`.")
        return None
    # Blank lines stand in for what is above, so that line numbers are the file's.
    front_matter = [""] * (opening + 1) + lines[opening + 1 : closing]
    root = parse_yaml("\n".join(front_matter), file.path, report)
    if root is None:
        return None
    return _markdown(Value(root, place, report, shared=shared), lines, closing + 1)


def _markdown(settings: Value, lines: list[str], body_start: int) -> Markdown:
    first = _first_filled(lines, body_start)
    if settings.empty:
        _report_misplaced_settings(settings, lines, first)
    return Markdown(settings, "\n".join(lines[first:]).rstrip(), first + 1)


def _report_misplaced_settings(settings: Value, lines: list[str], body_start: int) -> None:
    """Under a title, a code fence or a doubled `---`, a role's limits would quietly be prose."""
    rules = [index for index, line in enumerate(lines) if _FRONT_MATTER_START.fullmatch(line)]
    starts = [body_start, *(_first_filled(lines, rule + 1) for rule in rules)]
    for start in starts:
        if rules and body_start <= start < rules[-1] and _SETTING.fullmatch(lines[start]):
            sets_limits = any(_LIMITS.match(line) for line in lines[start : rules[-1]])
            complain = settings.report.error if sets_limits else settings.report.warn
            complain(
                Place(settings.place.file, start + 1),
                "This is read as text, and sets nothing. Settings go at the very top of the "
                "file, between two lines of `---`.",
            )
            return


def _first_filled(lines: list[str], start: int) -> int:
    return next((index for index in range(start, len(lines)) if lines[index].strip()), len(lines))
