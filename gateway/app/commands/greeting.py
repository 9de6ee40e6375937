"""What `sayso serve` says to whoever started it, and the sign-in links that it shows them."""

import argparse
import asyncio
import logging
import os
import shlex
import signal
import sys
import threading
import time
from contextlib import suppress
from functools import partial

from gateway.app.commands.login import person_named
from gateway.core.context import AppContext
from gateway.core.outbox.retries import retry_while_db_down
from gateway.features.login.service import LINK_MINUTES, new_login_link, record_start
from gateway.frontends.inbox.first_request import first_command, program
from gateway.infra.processes.ancestry import started_by_a_gateway
from gateway.model.errors import SaysoError
from gateway.model.settings import Config
from sayso import UsageError
from sayso.cli.terminal import print_json, print_text

log = logging.getLogger(__name__)

_SECONDS_IN_THE_BACKGROUND = 0.5
_LONGEST_LINE = 4096


async def greet(args: argparse.Namespace, ctx: AppContext) -> None:
    """The gateway is serving by now, so it must outlast an outage of the database."""
    config = ctx.config
    is_first_start = await retry_while_db_down(partial(record_start, ctx))
    link = None
    if _may_show_a_link(args, config, is_first_start):
        link = (await retry_while_db_down(partial(new_login_link, ctx, config.primary_owner))).url
    if args.json:
        print_json({"url": config.server.url, **({"loginUrl": link} if link else {})})
        return
    if args.log_format == "json" and not link:  # a container's log mixes in standard output
        log.info("Sayso is running at %s", config.server.url)
        return
    first = first_command(config)
    lines = [
        f"Sayso is running at {config.server.url}",
        f"Sign in: {link or _how_to_get_a_link(args, config)}",
        f"Try it:  {first.line}",
        *([f"         {first.needs}"] if first.needs else []),
    ]
    if link and sys.stdout.isatty() and os.isatty(0):
        lines.append(f"The link lasts {LINK_MINUTES} minutes. Press Enter here for a new one.")
        if len(config.people) > 1:
            lines.append("For someone else's link, type their name first.")
        loop = asyncio.get_running_loop()
        threading.Thread(target=_show_links_on_enter, args=(ctx, loop), daemon=True).start()
    print_text("\n".join(lines))


def _may_show_a_link(args: argparse.Namespace, config: Config, is_first_start: bool) -> bool:
    """Output that is not a terminal goes to a log or to a program, which may be an asker."""
    if started_by_a_gateway():
        return False
    # Any holder of the local key could start the gateway again, but none exists before it does.
    only_operator_can_start = is_first_start or not config.has_local_key
    return sys.stdout.isatty() or (args.login and only_operator_can_start)


def _how_to_get_a_link(args: argparse.Namespace, config: Config) -> str:
    if config.has_local_key and any(bot.on for bot in config.bots):
        return "run the gateway on a terminal, or ask its bot for `login` in a direct message"
    if config.has_local_key:
        return "run the gateway on a terminal, or add `keys` to its config to use `sayso login`"
    config_option = f" --config {shlex.quote(str(args.config.absolute()))}" if args.config else ""
    return f"run {program()} login{config_option}"


def _show_links_on_enter(ctx: AppContext, loop: asyncio.AbstractEventLoop) -> None:
    """It runs in a thread, as the loop would make the terminal non-blocking for the shell too."""
    # A read from the background then fails, instead of stopping the whole gateway.
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTTIN})
    while os.isatty(0):
        with suppress(OSError):
            if line := os.read(0, _LONGEST_LINE):
                name = line.decode(errors="replace").strip()
                asyncio.run_coroutine_threadsafe(_show_link(ctx, name), loop).result()
                continue
        time.sleep(_SECONDS_IN_THE_BACKGROUND)


async def _show_link(ctx: AppContext, name: str) -> None:
    try:
        link = await new_login_link(ctx, person_named(name, ctx.config))
    except (UsageError, SaysoError) as error:
        print_text(str(error))
    else:
        print_text(f"Sign in: {link.url}")
