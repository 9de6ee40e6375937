"""The flags that describe a request to be explained."""

import argparse

from sayso.cli import values

# Each is stored under the name of the ask's field that it sets.
ASK_OPTIONS = (
    "kind",
    "title",
    "operation",
    "tags",
    "risk",
    "route",
    "approvals_needed",
    "not_by",
    "on_timeout",
    "chat",
    "addressee",
    "run_id",
    "session_id",
    "started_by",
)
ASKER_OPTIONS = ("key", "agent", "role", "gate")
ALL_OPTIONS = (*ASK_OPTIONS, *ASKER_OPTIONS, "sub_agent", "call", "arguments", "metadata")


def add_request_options(parser: argparse.ArgumentParser, default_kind: str) -> None:
    """All but the route, which each command takes in its own way."""
    _add_asker_options(parser.add_argument_group("who asks"))
    _add_wording_options(parser.add_argument_group("what is asked"), default_kind)
    _add_routing_options(parser.add_argument_group("what else changes who is asked"))


def _add_asker_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--key", help="the asking key")
    group.add_argument("--agent", metavar="NAME", help="the name of the agent that asks")
    group.add_argument("--role", help="the role of the agent that asks")
    group.add_argument("--gate", help="the gate through which it calls a tool")
    group.add_argument("--sub-agent", action="store_true", help="the agent has a parent")


def _add_wording_options(group: argparse._ArgumentGroup, default_kind: str) -> None:
    group.add_argument("--kind", choices=("question", "approval"), help=f"default: {default_kind}")
    group.add_argument("--title", metavar="TEXT", type=values.text, help="or the question")
    group.add_argument(
        "--operation", metavar="TEXT", type=values.text, help="the exact command or diff"
    )
    group.add_argument("--call", metavar="NAME", type=values.text, help="the name of its call")
    group.add_argument(
        "--arguments", metavar="JSON", type=values.json_object, help="the arguments of its call"
    )
    group.add_argument(
        "-t", "--tag", dest="tags", metavar="TAG", action="append", help="repeatable"
    )
    group.add_argument(
        "--metadata",
        metavar="KEY=VALUE",
        type=values.metadata,
        action="append",
        help="or a JSON object; repeatable",
    )
    group.add_argument("--risk", help="safe, moderate, dangerous or restricted")


def _add_routing_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--approvals-needed", type=int, metavar="N", help="from different people")
    group.add_argument(
        "--not-by",
        action="append",
        metavar="PERSON",
        help="someone who may not approve; repeatable",
    )
    group.add_argument("--on-timeout", choices=("fail", "escalate"), help="what expiry does")
    group.add_argument("--chat", help="where the work happens")
    group.add_argument("--addressee", metavar="PERSON", help="whom the work serves")
    group.add_argument("--run", dest="run_id", metavar="RUN", help="for supervisors' scopes")
    group.add_argument("--session", dest="session_id", metavar="SESSION", help="for keys' scopes")
    group.add_argument("--started-by", metavar="KEY", help="the supervisor that started the run")
