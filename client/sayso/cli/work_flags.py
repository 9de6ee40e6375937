"""The flags with which `claim` and `verify` say what is about to be done."""

import argparse
from typing import Any

from sayso.call_json import LONGEST_NAME
from sayso.cli import values
from sayso.errors import UsageError


def add_work_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the work, exactly as it was approved")
    group.add_argument("--operation", metavar="TEXT", type=values.text, help="the command or diff")
    group.add_argument(
        "--operation-file",
        dest="operation",
        metavar="FILE",
        type=values.file_text,
        help="the same from a file",
    )
    group.add_argument(
        "--call", metavar="NAME", type=values.text, help="the function, tool or command"
    )
    group.add_argument(
        "--arguments", metavar="JSON", type=values.json_object, help="its arguments, as an object"
    )
    group.add_argument(
        "--arguments-file",
        dest="arguments",
        metavar="FILE",
        type=values.json_file,
        help="the same from a file",
    )
    group.add_argument(
        "--data", metavar="JSON", type=values.json_object, help="the values that an approver set"
    )


def audience(value: str) -> str:
    """Checked here too, as the gateway sees it only once people have approved."""
    if not (value.strip() and value.isprintable() and len(value) <= LONGEST_NAME):
        raise argparse.ArgumentTypeError(f"must be one line of 1 to {LONGEST_NAME} characters")
    return value


def work_in(args: argparse.Namespace) -> dict[str, Any]:
    if args.call is None and args.arguments is not None:
        raise UsageError("Arguments need --call NAME, which says what they are for.")
    call = None if args.call is None else {"name": args.call, "arguments": args.arguments or {}}
    return {"operation": args.operation, "call": call, "data": args.data}
