"""`sayso verify`"""

import argparse
import json
import sys
from pathlib import Path

from sayso.cli import terminal, values
from sayso.cli.exits import Exit
from sayso.cli.parser import add_examples
from sayso.cli.work_flags import add_work_flags, work_in
from sayso.errors import UsageError
from sayso.receipts.verifying import LONGEST_RECEIPT, verify_receipt

SUMMARY = "check the receipt on standard input, with no gateway; exit 0 only if it holds"

_MOST_BYTES = 4 * LONGEST_RECEIPT  # enough to tell that it is too long, even in UTF-16


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--keys",
        metavar="FILE",
        type=Path,
        required=True,
        help="a saved copy of the gateway's /.well-known/jwks.json",
    )
    add_work_flags(parser)
    _add_conditions(parser.add_argument_group("what else must hold"))
    add_examples(
        parser,
        'sayso verify --keys keys.json --operation "./deploy.sh v2" --max-age 5m < receipt.txt',
        then="It prints the request's id. Keep that, to refuse the same receipt a second time. "
        "It exits 1 if the receipt does not hold.",
    )


def _add_conditions(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--audience", metavar="NAME", help="it was claimed for this audience")
    for flag, event in (("--max-age", "claimed"), ("--approved-within", "approved")):
        meaning = f"it was {event} at most this long ago"
        group.add_argument(flag, metavar="DURATION", type=values.duration, help=meaning)
    group.add_argument("--rule", metavar="NAME", help="this rule governed the request")
    group.add_argument(
        "--approvals-needed", metavar="N", type=int, help="at least this many people approved it"
    )
    for flag, metavar, meaning in (
        ("--approver", "PERSON", "this person approved it"),
        ("--file", "FILE", "`sayso run` pinned this file, under this name"),
        ("--attachment", "FILE", "this file was attached to the request"),
    ):
        group.add_argument(
            flag, metavar=metavar, action="append", default=[], help=f"{meaning}; repeatable"
        )


def run(args: argparse.Namespace) -> int:
    work = work_in(args)
    if args.operation is None and args.call is None:
        raise UsageError("Say what the receipt must be for, with --operation or --call.")
    receipt = verify_receipt(
        _standard_input(),
        args.keys,
        **work,
        files=args.file,
        attachments=args.attachment,
        audience=args.audience,
        max_age=args.max_age,
        approved_within=args.approved_within,
        approvers=args.approver,
        approvals_needed=args.approvals_needed,
        rule=args.rule,
    )
    terminal.tell(f"The receipt holds: {receipt.summary}.")
    terminal.print_result(receipt.hitl_id, receipt.raw, as_json=args.json)
    return Exit.OK


def _standard_input() -> str:
    if sys.stdin.isatty():
        raise UsageError("Give the receipt on standard input, as with `< receipt.txt`.")
    content = sys.stdin.buffer.read(_MOST_BYTES)
    return content.decode(json.detect_encoding(content), errors="replace")
