"""`sayso route explain`: who would be asked, where and when, without sending anything."""

import argparse

from gateway.app.commands.dry_run.options import add_request_options
from gateway.app.commands.options import add_config_option
from sayso.cli.parser import add_examples

SUMMARY = "explain who a request would be put to, where and when"


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    summary = "show who would be asked, where and when; nothing is stored or sent"
    explain = actions.add_parser("explain", help=summary, description=summary)
    add_config_option(explain)
    explain.add_argument("route", nargs="?", help="default: the route that the request would get")
    add_request_options(explain, "question, or approval where several people must approve")
    add_examples(
        parser,
        "sayso route explain deploys --kind approval --risk dangerous",
        then="`sayso route explain --help` has the facts that change the path.",
    )


def run(args: argparse.Namespace) -> int:
    from gateway.app.commands.dry_run.explain import explain_route
    from gateway.app.commands.execution import with_config

    return with_config(args, lambda loaded: explain_route(args, loaded))
