"""`sayso serve`: run the gateway until it is told to stop."""

import argparse
from typing import TYPE_CHECKING

from gateway.commands.options import add_config_option
from sayso.cli.terminal import print_json, print_text

if TYPE_CHECKING:
    from gateway.app.deployment import Deployment
    from gateway.services.core import Core

SUMMARY = "run the gateway"


def configure(parser: argparse.ArgumentParser) -> None:
    add_config_option(parser)
    parser.add_argument(
        "--log-level",
        type=str.lower,
        choices=("debug", "info", "warning", "error"),
        default="info",
        help="how much to log, on standard error (default: info)",
    )


def run(args: argparse.Namespace) -> int:
    from gateway.commands.execution import with_deployment

    return with_deployment(args, lambda deployment: _serve(args, deployment))


async def _serve(args: argparse.Namespace, deployment: "Deployment") -> int:
    import asyncio
    import logging
    import signal

    from gateway.app.logs import start_logging
    from gateway.app.running import running

    start_logging(args.log_level, deployment.config.secrets)
    for problem in deployment.problems:
        logging.getLogger(__name__).warning("%s", problem)
    stop = asyncio.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(signal_number, stop.set)
    async with running(deployment) as core:
        await _greet(args, core)
        await stop.wait()
    return 0


async def _greet(args: argparse.Namespace, core: "Core") -> None:
    url = core.config.server.url
    if args.json:
        print_json({"url": url})
        return
    print_text(f'Sayso is running at {url}\nTry it:  sayso confirm "Deploy v2?"')
