"""Running a server command, so that any failure ends in one clear message."""

import argparse
import asyncio
import sys
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

import uvloop

from gateway.app.loaded_config import LoadedConfig
from gateway.app.wiring import assembled
from gateway.core.context import AppContext
from gateway.infra.config.problems import ProblemsError
from gateway.model.errors import SaysoError, StartupError
from sayso.cli.terminal import harmless, print_json, tell


def with_config(
    args: argparse.Namespace,
    command: Callable[[LoadedConfig], Coroutine[Any, Any, int]],
    *,
    needs_brain: bool = True,
) -> int:
    try:
        loaded = LoadedConfig.load(args.config, needs_brain=needs_brain, allows_leavers=True)
        with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
            return runner.run(command(loaded))
    except ProblemsError as error:
        print(harmless(str(error)), file=sys.stderr)
        failure = {"code": "invalid_config", "message": str(error)}
    except (StartupError, SaysoError) as error:
        tell(str(error))
        code = error.code if isinstance(error, SaysoError) else "failed"
        failure = {"code": code, "message": str(error)}
    if args.json:
        print_json({"error": failure})
    return 1


def with_context(args: argparse.Namespace, command: Callable[[AppContext], Awaitable[int]]) -> int:
    """For a command that works on the database itself, whether or not the gateway is running."""

    async def on_the_database(loaded: LoadedConfig) -> int:
        async with assembled(loaded) as components:
            return await command(components.ctx)

    # The gateway runs on with a broken brain file, so that must not lock its owner out.
    return with_config(args, on_the_database, needs_brain=False)
