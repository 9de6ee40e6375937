"""Finds the command that was named, runs it, and turns whatever goes wrong into one message."""

import argparse
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from itertools import takewhile
from typing import Protocol, cast

from sayso.cli import terminal
from sayso.cli.exits import Exit, exit_for_error, exit_for_signal
from sayso.cli.interrupts import Interrupted
from sayso.cli.parser import Parser
from sayso.errors import (
    ForbiddenError,
    NotFoundError,
    SaysoError,
    UsageError,
    error_fields,
)

CLIENT_COMMANDS = (
    "confirm",
    "ask",
    "ask-user",
    "run",
    "list",
    "show",
    "wait",
    "answer",
    "escalate",
    "cancel",
    "bulk",
    "grants",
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
    "export",
    "backup",
    "init",
    "doctor",
    "slack-manifest",
    "demo",
)
NEEDS_A_PERSON = ("separation", "human_only")

EPILOG = """\
SAYSO_URL and SAYSO_TOKEN name the gateway and your key. With neither set, commands use the
gateway that you last started on this machine with no `keys`.

exit codes: 0 approved or answered, 77 decided otherwise, 75 expired or cancelled,
69 gateway unreachable, 2 bad usage, 1 refused by the gateway;
`sayso run` exits with its command's code once that has started"""


class Command(Protocol):
    """What a command's module holds. Other packages add theirs in the group `sayso.commands`."""

    SUMMARY: str

    def configure(self, parser: argparse.ArgumentParser) -> None: ...

    def run(self, args: argparse.Namespace) -> int: ...


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(_run(words))
    except SaysoError as error:
        _report(error, as_json="--json" in takewhile(lambda word: word != "--", words))
        return exit_for_error(error)
    except Interrupted as interruption:
        return exit_for_signal(interruption.signal_number)
    except KeyboardInterrupt:
        return exit_for_signal(signal.SIGINT)
    except BrokenPipeError:
        # The reader has gone, as in `sayso list | head`. Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.REFUSED
    except Exception as error:
        if os.environ.get("SAYSO_DEBUG"):
            raise
        terminal.tell(f"{type(error).__name__}: {error}. SAYSO_DEBUG=1 shows where it happened.")
        return Exit.REFUSED


def _run(words: list[str]) -> int:
    parser, command = parser_for(words)
    args = parser.parse_args(words, argparse.Namespace(json=False))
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
    parser = Parser(
        prog="sayso",
        description="Put a question to a person, and act on the answer.",
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    commands = _load(name)
    for each, command in commands.items():
        summary = command.SUMMARY
        command.configure(subparsers.add_parser(each, help=summary, description=summary))
    return parser, None if name is None else commands[name]


def _load(name: str | None) -> dict[str, Command]:
    """Import the named command alone, or for the overview every one."""
    modules = {each: f"sayso.cli.commands.{each.replace('-', '_')}" for each in CLIENT_COMMANDS}
    if name not in modules:
        from importlib.metadata import entry_points  # Slow: it reads every installed package.

        modules |= {entry.name: entry.module for entry in entry_points(group="sayso.commands")}
    if name is not None:
        if name not in modules:
            raise UsageError(_explain_unknown(name, list(modules)))
        modules = {name: modules[name]}
    return {each: cast(Command, importlib.import_module(path)) for each, path in modules.items()}


def _explain_unknown(name: str, known: list[str]) -> str:
    import difflib

    if name in SERVER_COMMANDS:
        return (
            f"`sayso {name}` is part of the server, and only sayso-client is installed here. "
            "Install the server in an environment of its own: `pipx install .` in a Sayso checkout."
        )
    close = difflib.get_close_matches(name, known, n=1)
    advice = f"Did you mean `sayso {close[0]}`?" if close else "See `sayso --help`."
    return f"There is no command {name!r}. {advice}"


def _version() -> str:
    from importlib.metadata import distributions

    installed = [*distributions(name="sayso"), *distributions(name="sayso-client")]
    return installed[0].version if installed else "(not installed)"


def _report(error: SaysoError, as_json: bool) -> None:
    terminal.tell(f"{error}{_next_step(error)}")
    if as_json:
        terminal.print_json({"error": error_fields(error)})


def _next_step(error: SaysoError) -> str:
    if isinstance(error, NotFoundError):
        return " Check the id with `sayso list`, and check SAYSO_URL."
    if isinstance(error, ForbiddenError) and error.detail.get("rule") in NEEDS_A_PERSON:
        return " Put a person's key in SAYSO_TOKEN, or answer in chat or the web inbox."
    return ""
