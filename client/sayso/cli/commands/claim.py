"""`sayso claim`"""

import argparse

from sayso.cli import terminal
from sayso.cli.exits import Exit
from sayso.cli.parser import add_examples, add_request_id
from sayso.cli.work_flags import add_work_flags, audience, work_in
from sayso.clients import Client

SUMMARY = "use an approval, once, and print its receipt"


def configure(parser: argparse.ArgumentParser) -> None:
    add_request_id(parser)
    parser.add_argument(
        "--audience", metavar="NAME", type=audience, help="who will verify the receipt"
    )
    add_work_flags(parser)
    add_examples(
        parser,
        'sayso claim ID --operation "./deploy.sh v2" > receipt.txt',
        then="Hand the receipt to whatever does the work, which checks it with `sayso verify`.",
    )


def run(args: argparse.Namespace) -> int:
    work = work_in(args)
    with Client(args.url) as client:
        claimed = client.claim(args.id, **work, audience=args.audience)
    terminal.print_result(claimed.receipt or "", claimed.raw, as_json=args.json)
    return Exit.OK
