"""`sayso cancel`"""

import argparse

from sayso.cli import terminal
from sayso.cli.exits import Exit
from sayso.cli.parser import add_examples, add_request_id
from sayso.clients import Client

SUMMARY = "close a request with no decision"


def configure(parser: argparse.ArgumentParser) -> None:
    add_request_id(parser)
    parser.add_argument("--reason", metavar="TEXT", help="shown on the closed card")
    add_examples(
        parser,
        'sayso cancel ID --reason "No longer needed"',
        then="Whatever waits for it exits 75. `sayso bulk cancel` takes many.",
    )


def run(args: argparse.Namespace) -> int:
    with Client(args.url) as client:
        request = client.cancel(args.id, args.reason)
    terminal.print_result(request.summary, request.raw, as_json=args.json)
    return Exit.OK
