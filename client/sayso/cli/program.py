"""Finds the command that was named, runs it, and turns whatever goes wrong into one message."""

import argparse
import atexit
import errno
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from itertools import takewhile
from typing import Protocol, cast

from sayso.cli import advice, overview, terminal
from sayso.cli.exits import Exit, exit_for_error, exit_for_signal
from sayso.cli.interrupts import Interrupted
from sayso.cli.parser import Parser
from sayso.cli.stray_help import refuse_stray_help
from sayso.errors import SaysoError, UsageError, error_fields

CLIENT_COMMANDS = (
    "confirm",
    "ask",
    "ask-user",
    "run",
    "claim",
    "verify",
    "list",
    "show",
    "wait",
    "answer",
    "comment",
    "escalate",
    "reassign",
    "cancel",
    "bulk",
    "grants",
    "report",
    "mcp",
    "claude-code",
)
SERVER_COMMANDS = (
    "serve",
    "check",
    "login",
    "hooks",
    "sessions",
    "route",
    "rules",
    "export",
    "audit",
    "backup",
    "after-restore",
    "signing-keys",
    "init",
    "doctor",
    "slack-manifest",
    "demo",
)
_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


class Command(Protocol):
    """What a command's module holds. Other packages add theirs in the group `sayso.commands`."""

    SUMMARY: str

    def configure(self, parser: argparse.ArgumentParser) -> None: ...

    def run(self, args: argparse.Namespace) -> int: ...


def main(argv: Sequence[str] | None = None) -> int:
    _collect_garbage_rarely()
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    args = argparse.Namespace(json=False, parsed_by=None)
    try:
        return int(_run(words, args))
    except SaysoError as error:
        as_json = "--json" in takewhile(lambda word: word != "--", words)
        _report(error, args.parsed_by, as_json)
        return exit_for_error(error)
    except Interrupted as interruption:
        return exit_for_signal(interruption.signal_number)
    except KeyboardInterrupt:
        return exit_for_signal(signal.SIGINT)
    except BrokenPipeError:  # The reader has gone, as in `sayso list | head`.
        _drop_unwritten_output()
        return Exit.REFUSED
    except Exception as error:
        if os.environ.get("SAYSO_DEBUG"):
            raise
        terminal.tell(_explain_unexpected(error))
        _drop_unwritten_output()
        return Exit.REFUSED


def _collect_garbage_rarely() -> None:
    """Left alone, the collector spends a third of a server command's time on what was imported."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # so that it does not walk everything once more on the way out


def _run(words: list[str], args: argparse.Namespace) -> int:
    refuse_stray_help(words)
    parser, command = parser_for(words)
    parser.parse_command_line(words, args)
    if args.version:
        terminal.print_text(f"sayso {_version()}")
        return Exit.OK
    if command is None:
        parser.print_help(sys.stderr)
        return Exit.USAGE
    return command.run(args)


def parser_for(words: Sequence[str]) -> tuple[Parser, Command | None]:
    """The parser of a command line, and the command that it names, if any."""
    name = next((word for word in words if not word.startswith("-")), None)
    if words and words[0] in ("-h", "--help"):
        name = None
    commands = _load(name, words)
    summaries = {each: command.SUMMARY for each, command in commands.items()}
    parser = Parser(
        prog="sayso",
        usage="%(prog)s COMMAND [options]",
        description=overview.describe(summaries),
        epilog=overview.EPILOG,
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    if name is None:
        return parser, None
    subparsers = parser.add_subparsers(prog="sayso", help=argparse.SUPPRESS)
    commands[name].configure(subparsers.add_parser(name, description=summaries[name]))
    return parser, commands[name]


def _load(name: str | None, words: Sequence[str]) -> dict[str, Command]:
    """Import the named command alone, or for the overview every one."""
    modules = {each: f"sayso.cli.commands.{each.replace('-', '_')}" for each in CLIENT_COMMANDS}
    if name not in modules:
        from importlib.metadata import entry_points  # Slow: it reads every installed package.

        modules |= {entry.name: entry.module for entry in entry_points(group="sayso.commands")}
    if name is not None:
        if name not in modules:
            raise UsageError(_explain_unknown(name, words, list(modules)))
        modules = {name: modules[name]}
    return {each: cast(Command, importlib.import_module(path)) for each, path in modules.items()}


def _explain_unknown(name: str, words: Sequence[str], known: list[str]) -> str:
    if name in SERVER_COMMANDS:
        return (
            f"`sayso {name}` is part of the server, and only sayso-client is installed here. "
            "Install the server in an environment of its own: `pipx install .` in a Sayso checkout."
        )
    return advice.about_unknown_command(name, words, known)


def _version() -> str:
    from importlib.metadata import distributions

    installed = [*distributions(name="sayso"), *distributions(name="sayso-client")]
    return installed[0].version if installed else "(not installed)"


def _report(error: SaysoError, command: Parser | None, as_json: bool) -> None:
    terminal.tell(f"{error} {advice.after_error(error, command) if command else ''}")
    if as_json:
        terminal.print_json({"error": error_fields(error)})


def _explain_unexpected(error: Exception) -> str:
    if isinstance(error, OSError) and (error.filename or error.errno in _CANNOT_WRITE):
        return advice.after_os_error(error)
    return f"{type(error).__name__}: {error}. SAYSO_DEBUG=1 shows where it happened."


def _drop_unwritten_output() -> None:
    """Python would try it again at exit, and complain."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
