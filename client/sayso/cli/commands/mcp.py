"""`sayso mcp`"""

import argparse
import re
from importlib.util import find_spec
from typing import cast

from sayso.cli import values
from sayso.cli.exits import Exit
from sayso.cli.parser import add_examples, add_url_flag
from sayso.endpoint import Endpoint
from sayso.errors import UsageError
from sayso.fields import AgentFields
from sayso.mcp_bridge.identity import acting_at_gate, acting_for

SUMMARY = "serve the gateway's tools to an MCP client, on standard input and output"

_AGENT_FLAGS = (
    ("role", "--role", "ROLE", "its role, which sets what it may ask"),
    ("task", "--task", "TEXT", "what it works on"),
    ("chat", "--chat", "CHAT", "where its cards go: a name from `chats`, or BOT:CHAT_ID"),
    ("addressee", "--addressee", "PERSON", "whom the work serves"),
    ("session_id", "--session", "ID", "its session"),
    ("run_id", "--run", "ID", "its run"),
)


def configure(parser: argparse.ArgumentParser) -> None:
    add_url_flag(parser)
    parser.add_argument(
        "--gate",
        type=_gate_name,
        help="serve this gate's tools instead. An agent is then registered only if it is described",
    )
    agent = parser.add_argument_group(
        "the agent that is registered, if SAYSO_TOKEN is an asking key"
    )
    agent.add_argument("--name", type=values.text, help="shown on its cards (default: mcp)")
    for field, flag, metavar, meaning in _AGENT_FLAGS:
        agent.add_argument(flag, dest=field, metavar=metavar, type=values.text, help=meaning)
    add_examples(
        parser,
        "sayso mcp --name coder --role default",
        "sayso mcp --gate git",
        then="Give this command line to your MCP client as a stdio server, with SAYSO_URL and "
        "SAYSO_TOKEN in its environment.",
    )


def run(args: argparse.Namespace) -> int:
    # Version 2 of the SDK is the first to bring this package.
    if find_spec("mcp") is None or find_spec("mcp_types") is None:
        raise UsageError(
            "`sayso mcp` needs version 2 of the `mcp` package. "
            "Install the extra: `pip install './client[mcp]'` in a Sayso checkout."
        )
    given = {field: getattr(args, field) for field, *_ in _AGENT_FLAGS}
    fields = cast(AgentFields, {name: value for name, value in given.items() if value is not None})
    endpoint = Endpoint.resolve(args.url)
    if args.gate:
        acting = acting_at_gate(endpoint, args.gate, args.name, fields)
    else:
        acting = acting_for(endpoint, args.name, fields)
    with acting as identity:
        import asyncio  # These two are slow to import, and `sayso --help` loads this module.

        from sayso.mcp_bridge.stdio import serve

        asyncio.run(serve(identity))
    return Exit.OK


def _gate_name(text: str) -> str:
    if not re.fullmatch(r"[\w-]+", text):
        raise argparse.ArgumentTypeError("give a name from the config's `gates`, such as git")
    return text
