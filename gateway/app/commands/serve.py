"""`sayso serve`: run the gateway until it is told to stop."""

import argparse
import gc
import logging
import os
from typing import TYPE_CHECKING

from gateway.app.commands.options import add_config_option
from sayso.cli.parser import add_examples

if TYPE_CHECKING:
    from gateway.app.loaded_config import LoadedConfig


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
        help="print a sign-in link even if the output is not a terminal; "
        "with no `keys`, only at the first start",
    )
    parser.add_argument(
        "--new-key",
        action="store_true",
        help="give up the encryption key that the database was written with, and its secrets",
    )
    add_examples(
        parser,
        "sayso serve --config /srv/sayso/config.yaml",
        then="`sayso init` writes a config. On a terminal, the gateway shows a link to the "
        "inbox, and a new one when you press Enter. `sayso confirm` asks.",
    )


def run(args: argparse.Namespace) -> int:
    os.environ["PYTHONSAFEPATH"] = "1"  # a worker process must import nothing from this folder
    gc.disable()  # start-up makes many objects and almost no garbage
    from gateway.app.commands.execution import with_config

    return with_config(args, lambda loaded: _serve(args, loaded))


async def _serve(args: argparse.Namespace, loaded: "LoadedConfig") -> int:
    import asyncio
    import signal

    from gateway.app.commands.greeting import greet
    from gateway.app.logs import start_logging
    from gateway.app.running import running

    start_logging(args.log_level, loaded.config.secrets, args.log_format)
    for problem in loaded.problems:
        log.warning("%s", problem)
    stop = asyncio.Event()

    def begin_to_stop() -> None:
        stop.set()
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # so that Ctrl-C ends a long drain

    for signal_number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(signal_number, begin_to_stop)
    async with running(loaded, new_key=args.new_key) as ctx:
        gc.freeze()  # what start-up built lives for good, so the collector need not walk it again
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        gc.enable()
        # The greeting may have to wait for the database, and must not keep us from stopping.
        greeting, stopping = asyncio.create_task(greet(args, ctx)), asyncio.create_task(stop.wait())
        await asyncio.wait([greeting, stopping], return_when=asyncio.FIRST_COMPLETED)
        if not greeting.cancel():
            greeting.result()
        await stopping
    return 0
