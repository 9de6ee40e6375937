"""The commands and their flags, from the parsers that `sayso` builds.

argparse has no public way to list what a parser takes, so this reads its private attributes.
"""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sayso.cli.overview import GROUPS
from sayso.cli.parser import Parser
from sayso.cli.program import CLIENT_COMMANDS, SERVER_COMMANDS, parser_for
from scripts.reference.markdown import as_code, escaped

_ON_EVERY_COMMAND = ("help", "json")
_HOW_TO_FIND_THE_GATEWAY = ("url", "config")
_POSITIONALS: dict[int | str | None, str] = {
    None: "{}",
    argparse.OPTIONAL: "[{}]",
    argparse.ZERO_OR_MORE: "[{}...]",
    argparse.ONE_OR_MORE: "{}...",
    argparse.REMAINDER: "-- {}...",
}


class _Argument(NamedTuple):
    written: str
    meaning: str

    def __str__(self) -> str:
        return f"- {self.written}: {escaped(self.meaning)}"


_Groups = dict[str, list[_Argument]]  # by their title in the help


def regions() -> dict[str, str]:
    parsers = {name: _parser(name) for name in _in_the_order_of_the_help()}
    shared = _shared_groups([_groups(parser) for parser in parsers.values()])
    commands = [_command(parser, shared) for parser in parsers.values()]
    groups = [
        "\n".join([f"### {title.capitalize()}\n", *map(str, flags)])
        for title, flags in shared.items()
    ]
    return {"commands": "\n\n".join(commands), "shared flags": "\n\n".join(groups)}


def _in_the_order_of_the_help() -> list[str]:
    grouped = [name for names in GROUPS.values() for name in names]
    return list(dict.fromkeys([*grouped, *CLIENT_COMMANDS, *SERVER_COMMANDS]))


def _parser(name: str) -> Parser:
    _, command = parser_for([name])
    assert command is not None
    parser = Parser(prog=f"sayso {name}", description=command.SUMMARY)
    command.configure(parser)
    return parser


def _shared_groups(commands: list[_Groups]) -> _Groups:
    """The titled groups of flags that several commands have."""
    uses = Counter(title for groups in commands for title in groups if title)
    shared: _Groups = defaultdict(list)
    for groups in commands:
        for title, flags in groups.items():
            if uses[title] > 1:
                shared[title] += [flag for flag in flags if flag not in shared[title]]
    return dict(shared)


def _command(parser: argparse.ArgumentParser, shared: _Groups) -> str:
    summary = parser.description or ""
    parts = [f"### `{parser.prog}`", f"{summary[0].upper()}{summary[1:]}."]
    if items := "\n".join(_items(parser, shared)):
        parts.append(items)
    links = [
        _link(title, [flag for flag in shared[title] if flag not in flags])
        for title, flags in _groups(parser).items()
        if title in shared
    ]
    if links:
        parts.append(f"Shared flags: {'; '.join(links)}.")
    return "\n\n".join(parts)


def _link(title: str, lacking: list[_Argument]) -> str:
    anchor = re.sub(r"[^\w -]", "", title).replace(" ", "-")
    exceptions = " and ".join(flag.written for flag in lacking)
    return f"[{title}](#{anchor})" + (f", except {exceptions}" if lacking else "")


def _items(parser: argparse.ArgumentParser, shared: _Groups) -> Iterator[str]:
    """A command's own arguments, and then each of its subcommands with theirs."""
    yield from map(str, _own_arguments(parser, shared))
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            yield from _subcommands(action.choices.values(), shared)


def _subcommands(parsers: Iterable[argparse.ArgumentParser], shared: _Groups) -> Iterator[str]:
    """An argument that an earlier subcommand has explained is only named."""
    explained: set[_Argument] = set()
    for parser in parsers:
        yield f"- **`{parser.prog}`**: {parser.description}"
        arguments = _own_arguments(parser, shared)
        yield from (f"  {it}" for it in arguments if it not in explained)
        if repeated := [it.written for it in arguments if it in explained]:
            yield f"  - {', '.join(repeated)}: as above"
        explained.update(arguments)


def _own_arguments(parser: argparse.ArgumentParser, shared: _Groups) -> list[_Argument]:
    groups = _groups(parser)
    return [argument for title in groups if title not in shared for argument in groups[title]]


def _groups(parser: argparse.ArgumentParser) -> _Groups:
    groups: _Groups = defaultdict(list)
    for group in parser._action_groups:
        is_titled = group not in (parser._positionals, parser._optionals)
        title = group.title if is_titled and group.title else ""
        for action in filter(_is_own, group._group_actions):
            groups[title].append(_argument(action))
    return dict(groups)


def _is_own(action: argparse.Action) -> bool:
    """The page's opening explains the flags that nearly every command has."""
    if isinstance(action, argparse._SubParsersAction) or action.dest in _ON_EVERY_COMMAND:
        return False
    return not (action.dest in _HOW_TO_FIND_THE_GATEWAY and "SAYSO_" in (action.help or ""))


def _argument(action: argparse.Action) -> _Argument:
    value = _value(action)
    if action.option_strings:
        *others, last = action.option_strings
        written = as_code([*others, f"{last} {value}".strip()])
    else:
        written = as_code([_POSITIONALS[action.nargs].format(value)])
    meaning = (action.help or "") % vars(action)
    is_required_flag = action.required and action.option_strings
    return _Argument(written, f"{meaning} (required)" if is_required_flag else meaning)


def _value(action: argparse.Action) -> str:
    if action.nargs == 0:
        return ""
    if action.choices:
        return "|".join(action.choices)
    return str(action.metavar or action.dest.upper())
