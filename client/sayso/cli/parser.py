"""The argument parser that every command, the server's included, is given."""

import argparse
from typing import Any, NoReturn

from sayso.cli import values
from sayso.errors import UsageError


class Parser(argparse.ArgumentParser):
    """Subparsers are made of this same class, so `--json` is taken at every level."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"allow_abbrev": False, **options})
        # With a default of its own, a subparser would undo a --json given before its name.
        self.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help="print JSON"
        )

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message.rstrip('.')}. See `{self.prog} --help`.")


def add_url_flag(parser: argparse.ArgumentParser) -> None:
    # There is no --token, as other users of a machine can read a command's arguments.
    parser.add_argument("--url", help="the gateway (default: SAYSO_URL)")


def add_request_id(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", type=values.text, help="the request's id")
    add_url_flag(parser)
