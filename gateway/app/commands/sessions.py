"""`sayso sessions`: what roles were told, and what came of each turn."""

import argparse

from gateway.app.commands.options import add_config_option
from sayso.cli.parser import add_examples

SUMMARY = "list the latest sessions of roles, or show one turn by turn"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "id", nargs="?", metavar="ID", help="a session, one of its turns, or a request it asked"
    )
    add_config_option(parser)
    add_examples(
        parser,
        "sayso sessions",
        "sayso sessions ID",
        then="Run it on the gateway's machine, as its user.",
    )


def run(args: argparse.Namespace) -> int:
    from gateway.app.commands.execution import with_context
    from gateway.app.commands.session_views import list_sessions, show_session

    act = show_session if args.id else list_sessions
    return with_context(args, lambda ctx: act(args, ctx))
