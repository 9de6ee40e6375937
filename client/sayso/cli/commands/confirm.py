"""`sayso confirm`"""

import argparse

from sayso.calls.asking import approval
from sayso.cli.opening import add_approval_flags, add_request_flags, request_fields, send

SUMMARY = "ask for an approval; exit 0 only if it is approved"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("title", metavar="TITLE", help="what to approve, in a line")
    add_request_flags(parser)
    add_approval_flags(parser)


def run(args: argparse.Namespace) -> int:
    # A typed "yes" is not an approval, so by default it must not close the card either.
    fields = {"allow_reply": False, **request_fields(args)}
    return send(approval(args.title, fields), args)
