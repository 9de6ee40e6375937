"""Running a server command, so that what can go wrong is one clear message."""

import argparse
import asyncio
import sys
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

import uvloop

from gateway.app.deployment import Deployment
from gateway.app.wiring import assembled
from gateway.files.problems import ProblemsError
from gateway.model.errors import SaysoError, StartupError
from gateway.services.core import Core
from sayso.cli.terminal import harmless, print_json, tell


def with_deployment(
    args: argparse.Namespace,
    command: Callable[[Deployment], Coroutine[Any, Any, int]],
    *,
    needs_brain: bool = True,
) -> int:
    try:
        deployment = Deployment.load(args.config, needs_brain=needs_brain)
        with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
            return runner.run(command(deployment))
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


def with_core(args: argparse.Namespace, command: Callable[[Core], Awaitable[int]]) -> int:
    """For a command that works on the database itself, whether or not the gateway is running."""

    async def on_the_database(deployment: Deployment) -> int:
        async with assembled(deployment) as parts:
            return await command(parts.core)

    # The gateway runs on with a broken brain file, so that must not lock its owner out.
    return with_deployment(args, on_the_database, needs_brain=False)
