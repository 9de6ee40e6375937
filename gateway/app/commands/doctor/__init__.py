"""`sayso doctor`: check a whole set-up, change none of it, and name the fix for each fault."""

import argparse

from gateway.app.commands.options import add_config_option
from sayso import UsageError

SUMMARY = "check the config, database, bots, chats, commands and stuck work; change nothing"

_LONGEST_LISTEN = 50  # no platform holds a poll for longer


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It exits with 1 if a check fails. Warnings leave the exit code at 0."
    add_config_option(parser)
    parser.add_argument(
        "--listen",
        type=int,
        default=5,
        metavar="SECONDS",
        help="how long to listen for a competing poller while the gateway is down (default: 5)",
    )


def run(args: argparse.Namespace) -> int:
    import asyncio

    from gateway.app.commands.doctor.examination import examine

    if not 0 <= args.listen <= _LONGEST_LISTEN:
        raise UsageError(f"--listen takes 0 to {_LONGEST_LISTEN} seconds.")
    results = asyncio.run(examine(args.config, args.listen))
    results.show(as_json=args.json)
    return 1 if results.failed else 0
