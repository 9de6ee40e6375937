"""`sayso comment`"""

import argparse

from sayso.cli import terminal, values
from sayso.cli.exits import Exit
from sayso.cli.parser import add_examples, add_request_id
from sayso.clients import Client

SUMMARY = "write under a request's card, which decides nothing"


def configure(parser: argparse.ArgumentParser) -> None:
    add_request_id(parser)
    parser.add_argument("text", metavar="TEXT", type=values.text, help="what to say")
    parser.add_argument(
        "--not-a-question", action="store_true", help="it is for other people, not for the asker"
    )
    add_examples(
        parser,
        'sayso comment ID "It fixes the login bug."',
        then="From the asker, it answers the oldest open question. `sayso show` lists comments.",
    )


def run(args: argparse.Namespace) -> int:
    with Client(args.url) as client:
        request = client.comment(args.id, args.text, for_asker=not args.not_a_question)
    terminal.print_result(request.summary, request.raw, as_json=args.json)
    return Exit.OK
