"""`sayso init`: write a set-up that works, and on a terminal pair its owner with a bot."""

import argparse
from pathlib import Path

SUMMARY = "write a config, a .env and a starter brain, and pair the owner with a bot"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "It overwrites nothing: files that exist are kept, and a .env is only added to. "
        "With no terminal, or with --json, it asks nothing and sets up no bot."
    )
    parser.add_argument(
        "folder", nargs="?", type=Path, default=Path(), metavar="DIR", help="default: this folder"
    )
    parser.add_argument(
        "--api-url", metavar="URL", help="where the bot reaches its platform, if not the usual"
    )
    parser.add_argument(
        "--expires",
        type=int,
        default=600,
        metavar="SECONDS",
        help="how long the pairing code works (default: 600)",
    )


def run(args: argparse.Namespace) -> int:
    from gateway.app.commands.init.steps import set_up

    return set_up(args)
