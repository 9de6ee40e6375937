"""`sayso escalate`"""

import argparse

from sayso.cli import terminal
from sayso.cli.exits import Exit
from sayso.cli.parser import add_request_id
from sayso.clients import Client

SUMMARY = "pass a request on to the next tier of its route"


def configure(parser: argparse.ArgumentParser) -> None:
    add_request_id(parser)
    parser.add_argument("--reason", metavar="TEXT", required=True, help="why you pass it on")
    parser.add_argument("--advice", metavar="TEXT", help="what you would answer")


def run(args: argparse.Namespace) -> int:
    with Client(args.url) as client:
        request = client.escalate(args.id, args.reason, advice=args.advice)
    terminal.print_result(request.summary, request.raw, as_json=args.json)
    return Exit.OK
