"""The argument parser that every command, the server's included, is given."""

import argparse
import textwrap
from collections.abc import Sequence
from typing import Any, NoReturn

from sayso.cli import values
from sayso.errors import UsageError

# The parser keeps a request's fields apart from the command's own flags by this prefix.
FIELD = "field:"


class _Formatter(argparse.HelpFormatter):
    """Wraps a text of one line, and leaves one of several as it was laid out."""

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        return text if "\n" in text else super()._fill_text(text, width, indent)


class Parser(argparse.ArgumentParser):
    """Subparsers are made of this same class, so `--json` is taken at every level."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"allow_abbrev": False, "formatter_class": _Formatter, **options})
        self.set_defaults(parsed_by=self)  # The innermost subcommand's wins.
        # With a default of its own, a subparser would undo a --json given before its name.
        self.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help="print JSON"
        )

    def parse_command_line(self, words: Sequence[str], args: argparse.Namespace) -> None:
        """As `parse_args`, but words left over point to the help of their own command."""
        _, left_over = self.parse_known_args(words, args)
        if any(word.partition("=")[0] == "--token" for word in left_over):
            raise UsageError("There is no --token, as others could read it. Set SAYSO_TOKEN.")
        if left_over:
            fix = "" if left_over[0].startswith("-") else ". Put quotes around text with spaces"
            args.parsed_by.error(f"unrecognized arguments: {' '.join(left_over)}{fix}")

    def flag_for(self, dest: str) -> str | None:
        flags = (flag for it in self._actions if it.dest == dest for flag in it.option_strings)
        return next((flag for flag in flags if flag.startswith("--")), None)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message.rstrip('.')}. See `{self.prog} --help`.")


def add_examples(parser: argparse.ArgumentParser, *lines: str, then: str = "") -> None:
    """End the help with command lines, and with what to know or do after them."""
    examples = "\n  ".join(["examples:" if len(lines) > 1 else "example:", *lines])
    parser.epilog = f"{examples}\n\n{textwrap.fill(then, 78)}".rstrip()


def add_url_flag(parser: argparse.ArgumentParser) -> None:
    # There is no --token, as other users of a machine can read a command's arguments.
    parser.add_argument("--url", help="the gateway (default: SAYSO_URL); the key is SAYSO_TOKEN")


def add_request_id(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "id", metavar="ID", type=values.text, help="the request's id, as `sayso list` shows it"
    )
    add_url_flag(parser)
