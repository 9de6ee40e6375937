"""`sayso reassign`"""

import argparse

from sayso.cli import terminal
from sayso.cli.exits import Exit
from sayso.cli.parser import add_examples, add_request_id
from sayso.clients import Client

SUMMARY = "hand a waiting request to other people, as an owner"


def configure(parser: argparse.ArgumentParser) -> None:
    add_request_id(parser)
    parser.add_argument(
        "--to",
        metavar="NAME",
        action="extend",
        nargs="+",
        required=True,
        help="a person or a group; repeatable",
    )
    parser.add_argument("--reason", metavar="TEXT", help="shown on their card")
    add_examples(
        parser,
        'sayso reassign ID --to bob --reason "Ada is on leave"',
        "sayso reassign ID --to group:finance",
        then="SAYSO_TOKEN must be one of the config's `keys` whose `person` is an owner.",
    )


def run(args: argparse.Namespace) -> int:
    with Client(args.url) as client:
        request = client.reassign(args.id, args.to, args.reason)
    terminal.tell(f"Reassigned. `sayso show {request.hitl_id}` follows it.")
    terminal.print_result(request.summary, request.raw, as_json=args.json)
    return Exit.OK
