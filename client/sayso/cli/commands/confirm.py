"""`sayso confirm`"""

import argparse

from sayso.calls.asking import approval
from sayso.cli.opening import send
from sayso.cli.parser import add_examples
from sayso.cli.request_flags import add_approval_flags, add_request_flags, request_fields

SUMMARY = "ask for an approval; exit 0 only if it is approved"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("title", metavar="TITLE", help="what to approve, in a line")
    add_request_flags(parser)
    add_approval_flags(parser)
    add_examples(
        parser,
        'sayso confirm "Deploy v2?" --operation "./deploy.sh v2" && ./deploy.sh v2',
        'sayso confirm "Refund order 1187?" --expires 2h --detach',
        then="It exits 77 if denied, and 75 if expired or cancelled. After --detach, `sayso wait "
        "ID` gives the verdict.",
    )


def run(args: argparse.Namespace) -> int:
    # A typed "yes" is not an approval, so by default it must not close the card either.
    fields = {"allow_reply": False, **request_fields(args)}
    return send(approval(args.title, fields), args)
