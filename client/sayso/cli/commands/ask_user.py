"""`sayso ask-user`"""

import argparse
from contextlib import closing

from sayso.calls.turns import ending_question
from sayso.cli import terminal
from sayso.cli.exits import Exit
from sayso.cli.parser import add_examples, add_url_flag
from sayso.drivers import BlockingDriver
from sayso.endpoint import RETRY_SECONDS, Endpoint

SUMMARY = "in a role's command: ask, and end this turn; the answer starts the next"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("prompt", metavar="QUESTION", help="what to ask")
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument(
        "-o",
        "--option",
        action="append",
        help="a choice; repeatable. With none, the answer is typed",
    )
    for kind, meaning in (("confirm", "offer Yes and No"), ("secret", "ask in a masked form")):
        kinds.add_argument(f"--{kind}", dest="kind", action="store_const", const=kind, help=meaning)
    add_url_flag(parser)
    add_examples(
        parser,
        'sayso ask-user "Which region goes first?" -o eu -o us',
        then="It exits 75, and the next turn has the choice in SAYSO_ANSWER. Outside a role's "
        "command, use `sayso ask`.",
    )


def run(args: argparse.Namespace) -> int:
    driver = BlockingDriver(Endpoint.resolve(args.url, None, RETRY_SECONDS))
    with closing(driver):
        asked = driver.run(ending_question(args.prompt, args.option, args.kind))
    terminal.print_result(asked["hitlId"], asked, as_json=args.json)
    # Never 0, or `sayso ask-user --confirm ... && deploy` would deploy with no answer.
    return Exit.UNDECIDED
