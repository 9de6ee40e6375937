"""`sayso route explain`: who would be asked, where and when, without sending anything."""

import argparse

from gateway.commands.options import add_config_option
from sayso.cli.parser import add_examples

SUMMARY = "explain who a request would be put to, where and when"


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    summary = "show who would be asked, where and when; nothing is stored or sent"
    explain = actions.add_parser("explain", help=summary, description=summary)
    add_config_option(explain)
    explain.add_argument("route", nargs="?", help="default: the route that the request would get")
    explain.add_argument(
        "--kind",
        choices=("question", "approval"),
        help="default: question, or approval where several owners must approve",
    )
    explain.add_argument("--risk", help="safe, moderate, dangerous or restricted")
    explain.add_argument("--key", help="the asking key, if it limits routes")
    explain.add_argument("--role", help="the role of the agent that asks")
    explain.add_argument("--sub-agent", action="store_true", help="the agent has a parent")
    explain.add_argument("--run", dest="run_id", metavar="RUN", help="for supervisors' scopes")
    explain.add_argument("--session", dest="session_id", metavar="SESSION", help="for keys' scopes")
    explain.add_argument("--started-by", metavar="KEY", help="the supervisor that started the run")
    explain.add_argument("--chat", help="where the work happens")
    explain.add_argument("--addressee", metavar="PERSON", help="whom the work serves")
    explain.add_argument("--approvals-needed", type=int, metavar="N", help="from different owners")
    explain.add_argument(
        "--not-by",
        action="append",
        metavar="PERSON",
        help="someone who may not approve; repeatable",
    )
    explain.add_argument("--on-timeout", choices=("fail", "escalate"), help="what expiry does")
    add_examples(
        parser,
        "sayso route explain deploys --kind approval --risk dangerous",
        then="`sayso route explain --help` has the facts that change the path.",
    )


def run(args: argparse.Namespace) -> int:
    from gateway.commands.execution import with_deployment
    from gateway.commands.route_explanation import explain_route

    return with_deployment(args, lambda deployment: explain_route(args, deployment))
