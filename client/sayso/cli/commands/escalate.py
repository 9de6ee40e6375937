"""`sayso escalate`"""

import argparse

from sayso.cli import terminal
from sayso.cli.exits import Exit
from sayso.cli.parser import add_examples, add_request_id
from sayso.clients import Client

SUMMARY = "pass a request on to the next tier of its route"


def configure(parser: argparse.ArgumentParser) -> None:
    add_request_id(parser)
    parser.add_argument("--reason", metavar="TEXT", required=True, help="why you pass it on")
    parser.add_argument("--advice", metavar="TEXT", help="what you would answer")
    add_examples(
        parser,
        'sayso escalate ID --reason "Above my limit" --advice "Looks right"',
        then="`sayso show ID` then says which tier has it.",
    )


def run(args: argparse.Namespace) -> int:
    with Client(args.url) as client:
        request = client.escalate(args.id, args.reason, advice=args.advice)
    terminal.tell(f"Passed on. `sayso show {request.hitl_id}` follows it.")
    terminal.print_result(request.summary, request.raw, as_json=args.json)
    return Exit.OK
