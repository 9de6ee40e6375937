"""`sayso serve`: run the gateway until it is told to stop."""

import argparse
import gc
import logging
import shlex
import sys
from typing import TYPE_CHECKING

from gateway.commands.options import add_config_option
from sayso.cli.parser import add_examples
from sayso.cli.terminal import print_json, print_text

if TYPE_CHECKING:
    from gateway.app.deployment import Deployment
    from gateway.services.core import Core

log = logging.getLogger(__name__)

SUMMARY = "run the gateway"

# At Python's 700, the collector keeps walking the objects of calls that are still under way.
_OBJECTS_BETWEEN_COLLECTIONS = 10_000


def configure(parser: argparse.ArgumentParser) -> None:
    add_config_option(parser)
    parser.add_argument(
        "--log-level",
        type=str.lower,
        choices=("debug", "info", "warning", "error"),
        default="info",
        help="how much to log, on standard error (default: info)",
    )
    parser.add_argument(
        "--log-format",
        choices=("text", "json"),
        default="text",
        help="key=value pairs, or one JSON object a line (default: text)",
    )
    parser.add_argument(
        "--login",
        action="store_true",
        help="print a sign-in link even if the output is not a terminal",
    )
    parser.add_argument(
        "--new-key",
        action="store_true",
        help="give up the encryption key that the database was written with, and its secrets",
    )
    add_examples(
        parser,
        "sayso serve --config /srv/sayso/config.yaml",
        then="`sayso init` writes a config. Once it runs, `sayso login` prints a link to the "
        "inbox, and `sayso confirm` asks.",
    )


def run(args: argparse.Namespace) -> int:
    gc.disable()  # start-up makes many objects and almost no garbage
    from gateway.commands.execution import with_deployment

    return with_deployment(args, lambda deployment: _serve(args, deployment))


async def _serve(args: argparse.Namespace, deployment: "Deployment") -> int:
    import asyncio
    import signal

    from gateway.app.logs import start_logging
    from gateway.app.running import running

    start_logging(args.log_level, deployment.config.secrets, args.log_format)
    for problem in deployment.problems:
        log.warning("%s", problem)
    stop = asyncio.Event()

    def begin_to_stop() -> None:
        stop.set()
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # so that Ctrl-C ends a long drain

    for signal_number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(signal_number, begin_to_stop)
    async with running(deployment, new_key=args.new_key) as core:
        gc.freeze()  # what start-up built lives for good, so the collector need not walk it again
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        gc.enable()
        await _greet(args, core)
        await stop.wait()
    return 0


async def _greet(args: argparse.Namespace, core: "Core") -> None:
    from gateway.inbox.first_request import first_command, program
    from gateway.services.login import Login

    config, link = core.config, None
    # Other output usually ends up in a log, which is no place for a credential.
    if args.login or sys.stdout.isatty():
        link = (await Login(core).new_link(config.primary_owner)).url
    if args.json:
        print_json({"url": config.server.url, **({"loginUrl": link} if link else {})})
        return
    if args.log_format == "json" and not link:  # a container's log mixes in standard output
        log.info("Sayso is running at %s", config.server.url)
        return
    config_option = f" --config {shlex.quote(str(args.config.absolute()))}" if args.config else ""
    first = first_command(config)
    lines = (
        f"Sayso is running at {config.server.url}",
        f"Sign in: {link or f'run {program()} login{config_option}'}",
        f"Try it:  {first.line}",
        *([f"         {first.needs}"] if first.needs else []),
    )
    print_text("\n".join(lines))
