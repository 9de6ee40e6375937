"""`sayso rules`: which rule governs a request, and what a draft of the config would change."""

import argparse
from pathlib import Path

from gateway.app.commands.dry_run.options import add_request_options
from gateway.app.commands.options import add_config_option
from sayso.cli.parser import add_examples

SUMMARY = "explain which rule governs a request, and try a draft on past requests"

_EXPLAIN_EXAMPLE = "sayso rules explain --key billing --call refund --arguments '{\"eur\": 900}'"
_REPLAY_EXAMPLE = "sayso rules replay --config draft.yaml --window 30d"


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)

    def action(name: str, summary: str) -> argparse.ArgumentParser:
        return actions.add_parser(name, help=summary, description=summary)

    _configure_explain(action("explain", "show which rule matches, and who would be asked"))
    _configure_replay(action("replay", "list the stored requests that a draft would change"))
    add_examples(
        parser,
        _EXPLAIN_EXAMPLE,
        _REPLAY_EXAMPLE,
        then="Neither stores or sends anything. `sayso rules ACTION --help` has their options.",
    )


def _configure_explain(parser: argparse.ArgumentParser) -> None:
    add_config_option(parser)
    parser.add_argument(
        "request",
        nargs="?",
        metavar="REQUEST",
        help="a stored request's id, or a request as JSON: the text, a file, or - for stdin",
    )
    parser.add_argument("--route", help="the route that the asker chooses")
    add_request_options(parser, "approval")
    add_examples(
        parser,
        _EXPLAIN_EXAMPLE,
        "sayso rules explain request.json --key billing",
        "sayso rules explain HITL_ID",
        then="The JSON is the body of POST /v1/requests, and flags add to it. It exits with 1 if "
        "the request would be refused.",
    )


def _configure_replay(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config", dest="draft", type=Path, required=True, metavar="DRAFT", help="the draft to try"
    )
    parser.add_argument(
        "--current",
        type=_existing_path,
        metavar="FILE",
        help="the config in use, whose database is read "
        "(default: $SAYSO_CONFIG, else ./config.yaml, else the config.yaml beside the draft)",
    )
    parser.add_argument(
        "--window",
        default="30d",
        help="when they were opened: a length such as 12h or 90d, today, yesterday, all, or "
        "FROM/TO (default: 30d)",
    )
    add_examples(
        parser,
        _REPLAY_EXAMPLE,
        then="The draft may lie in any folder. It is read as if it had been saved over the config "
        "in use, with that one's .env and brain. Nothing is written, and the gateway may be "
        "running.",
    )


def run(args: argparse.Namespace) -> int:
    from gateway.app.commands.dry_run.explain import explain_rules
    from gateway.app.commands.dry_run.replay import replay
    from gateway.app.commands.execution import with_config

    if args.action == "explain":
        return with_config(args, lambda loaded: explain_rules(args, loaded))
    args.config = args.current
    return with_config(args, lambda loaded: replay(args, loaded), needs_brain=False)


def _existing_path(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"there is no file {text}")
    return Path(text)
