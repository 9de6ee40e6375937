"""`sayso hooks`: show hooks, try one without running it, and replay what failed."""

import argparse

from gateway.app.commands.options import add_config_option
from sayso.cli.parser import add_examples

SUMMARY = "list hooks, render one without running it, and replay failures"


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)

    def action(name: str, summary: str) -> argparse.ArgumentParser:
        subparser = actions.add_parser(name, help=summary, description=summary)
        add_config_option(subparser)
        return subparser

    action("list", "show each hook with its event, filter and action")
    test = action("test", "render a hook against a real or sample request, without running it")
    test.add_argument("hook", help="the hook's name, as `sayso hooks list` shows it")
    test.add_argument("request", nargs="?", metavar="HITL_ID", help="default: a sample request")
    action("failed", "list fires that were given up or wait for a retry, with their output")
    replay = action("replay", "run failed fires again, under the same delivery id")
    which = replay.add_mutually_exclusive_group(required=True)
    which.add_argument("id", nargs="?", metavar="DELIVERY_ID", help="from `sayso hooks failed`")
    which.add_argument("--all", action="store_true", help="every fire that was given up")
    add_examples(
        parser,
        "sayso hooks test hooks/log-decisions",
        "sayso hooks failed",
        "sayso hooks replay --all",
        then="A hook is a *.hook.md file in the brain directory. `sayso hooks ACTION --help` has "
        "each one's options.",
    )


def run(args: argparse.Namespace) -> int:
    from gateway.app.commands.execution import with_config
    from gateway.app.commands.hook_actions import ACTIONS

    act = ACTIONS[args.action]
    needs_brain = args.action in ("list", "test")
    return with_config(args, lambda loaded: act(args, loaded), needs_brain=needs_brain)
