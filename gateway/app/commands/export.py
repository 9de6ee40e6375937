"""`sayso export`: requests with their timelines, straight from the database."""

import argparse
import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TextIO

from gateway.app.commands.options import add_config_option
from sayso import UsageError
from sayso.cli.commands.list import add_filters
from sayso.cli.parser import add_examples
from sayso.cli.terminal import tell
from sayso.fields import Filters

SUMMARY = "write requests and their timelines as JSON Lines or CSV"

_SPREADSHEETS = (".xlsx", ".xls", ".ods", ".tsv")


def configure(parser: argparse.ArgumentParser) -> None:
    add_config_option(parser)
    parser.add_argument(
        "--format", choices=("jsonl", "csv"), help="default: csv for a *.csv file, else jsonl"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="default: standard output"
    )
    parser.add_argument("--sort", default="oldest", help="as for `sayso list` (default: oldest)")
    parser.add_argument(
        "--shared", action="store_true", help="leave out what people entered in forms"
    )
    add_filters(parser.add_argument_group("filters"))
    add_examples(
        parser,
        "sayso export --window 30d -o audit.csv",
        "sayso export --tag refund > refunds.jsonl",
        then="Run it on the gateway's machine, as its user. It needs no key.",
    )


def run(args: argparse.Namespace) -> int:
    from gateway.app.commands.execution import with_context
    from gateway.core.context import AppContext
    from gateway.features.queue.export import FORMATS, export
    from gateway.features.queue.logic import parse_query
    from gateway.model.errors import InvalidInputError, StartupError

    written_as = FORMATS[_format(args)]

    async def write(ctx: AppContext) -> int:
        try:
            query = parse_query(_filter_pairs(args))
            pieces = export(ctx, query, written_as, actor=None, shared=args.shared)
        except InvalidInputError as error:
            raise UsageError(error.message) from None
        try:
            with _open_output(args.output) as out:
                async for piece in pieces:
                    out.write(piece)
        except OSError as error:
            if args.output is None:
                raise
            advice = "Give -o a file in a folder that this user can write."
            raise StartupError(f"Cannot write {args.output}: {error.strerror}. {advice}") from None
        return 0

    return with_context(args, write)


def _format(args: argparse.Namespace) -> str:
    if args.json and args.format == "csv":
        raise UsageError("--json and --format csv contradict each other. Give one of them.")
    if not args.format and args.output and args.output.suffix.lower() in _SPREADSHEETS:
        tell(f"{args.output} will hold JSON Lines. For a spreadsheet, name a *.csv file.")
    is_csv_file = args.output and args.output.suffix.lower() == ".csv"
    return args.format or ("csv" if is_csv_file and not args.json else "jsonl")


def _filter_pairs(args: argparse.Namespace) -> Iterator[tuple[str, str]]:
    for name in Filters.__annotations__:
        given = getattr(args, name, None)
        if given is not None:
            for value in given if isinstance(given, list) else [given]:
                yield name, str(value)


def _open_output(path: Path | None) -> TextIO:
    """UTF-8 whatever the locale. A new file is as private as the database."""
    if path is None:
        return open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False)
    return open(path, "w", encoding="utf-8", newline="", opener=partial(os.open, mode=0o600))
