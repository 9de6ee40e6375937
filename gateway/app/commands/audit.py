"""`sayso audit`: whether the record has been tampered with, and checkpoints to keep elsewhere."""

import argparse
from pathlib import Path

from gateway.app.commands.options import add_config_option
from sayso.cli.parser import add_examples

SUMMARY = "check that no stored request has been altered, removed or inserted"

_VERIFY_EXAMPLES = ("sayso audit verify", "sayso audit verify --checkpoint checkpoints.txt")
_CHECKPOINT_EXAMPLE = "sayso audit checkpoint >> checkpoints.txt"


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)

    def action(name: str, summary: str) -> argparse.ArgumentParser:
        added = actions.add_parser(name, help=summary, description=summary)
        add_config_option(added)
        return added

    verify = action("verify", "check every request against the record")
    verify.add_argument(
        "--checkpoint",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="earlier checkpoints, to catch a record that was cut short or rewritten whole",
    )
    add_examples(
        verify,
        *_VERIFY_EXAMPLES,
        then="It exits with 1, and names the first requests, if any was tampered with.",
    )
    add_examples(
        action("checkpoint", "print a signed statement of where the record ends"),
        _CHECKPOINT_EXAMPLE,
        then="Keep it where those who run the gateway cannot change it.",
    )
    add_examples(
        parser,
        *_VERIFY_EXAMPLES,
        _CHECKPOINT_EXAMPLE,
        then="Both need the gateway's config and its encryption key. The gateway may be running.",
    )


def run(args: argparse.Namespace) -> int:
    from gateway.app.commands.audit_actions import act
    from gateway.app.commands.execution import with_context

    return with_context(args, lambda ctx: act(args, ctx))
