"""`sayso demo`: the real gateway against simulated chats, on a page or as a script."""

import argparse
import gc
import signal
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any

from sayso import UsageError
from sayso.cli.exits import exit_for_signal
from sayso.cli.terminal import print_json, print_text, tell
from sayso.cli.values import duration

if TYPE_CHECKING:
    from gateway.app.demo.story import StepResult


SUMMARY = "try Sayso in simulated Telegram and Slack chats, with no account"

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # start-up makes many objects and almost no garbage


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--script",
        action="store_true",
        help="play the story in the terminal, and exit 0 only if every step happens",
    )
    parser.add_argument(
        "--timeout",
        type=duration,
        default="30s",
        metavar="DURATION",
        help="with --script, how long a step may take (default: 30s)",
    )
    parser.add_argument(
        "--port", type=int, default=0, help="the page's port on 127.0.0.1 (default: a free one)"
    )


def run(args: argparse.Namespace) -> int:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    import uvloop

    from gateway.app.logs import start_logging
    from gateway.model.errors import StartupError

    if not 0 <= args.port <= 65_535:
        raise UsageError("--port takes a number from 1 to 65535. Leave it out for a free one.")
    start_logging("warning", (), "text")
    try:
        return uvloop.run(_until_stopped(_script(args) if args.script else _page(args), args))
    except StartupError as error:
        tell(str(error))
        return 1


async def _until_stopped(demo: Coroutine[Any, Any, int], args: argparse.Namespace) -> int:
    import asyncio

    task = asyncio.create_task(demo)
    received: list[int] = []

    def stop(signal_number: int) -> None:
        if not received:  # a second Ctrl-C must not cut the clean-up short
            task.cancel()
        received.append(signal_number)

    for signal_number in _STOP_SIGNALS:
        asyncio.get_running_loop().add_signal_handler(signal_number, stop, signal_number)
    try:
        return await task
    except asyncio.CancelledError:
        return exit_for_signal(received[0]) if args.script else 0


async def _page(args: argparse.Namespace) -> int:
    import asyncio

    from gateway.app.demo.page import serve_demo
    from gateway.app.demo.rooms import WORDS

    async with serve_demo(args.port) as url:
        if args.json:
            print_json({"url": url})
        else:
            print_text(f"Open the demo: {url}\n{WORDS['simulated']}")
            print_text("Ctrl-C stops it, and leaves nothing behind.")
        return await asyncio.Future[int]()


async def _script(args: argparse.Namespace) -> int:
    from gateway.app.demo.rooms import WORDS
    from gateway.app.demo.sandbox import open_sandbox
    from gateway.app.demo.story import STEPS, Story, play

    say = (lambda text: None) if args.json else print_text
    say(WORDS["simulated"])
    async with open_sandbox() as sandbox:
        story = Story(sandbox)
        async for played in play(story, args.timeout.total_seconds()):
            say(_in_words(STEPS.index(played.step) + 1, played))
            if played.failure:
                tell(f"“{played.step.words['title']}” did not happen. {played.failure}")
    complete = story.next_step is None
    if args.json:
        steps = [{"name": step.name, "happened": step.name in story.happened} for step in STEPS]
        print_json({"ok": complete, "steps": steps})
    elif complete:
        say(f"\nAll {len(STEPS)} steps happened. To play them yourself, leave out --script.")
    return 0 if complete else 1


def _in_words(number: int, played: "StepResult") -> str:
    words = played.step.words
    if played.failure:
        return f"\n✗ {number}. {words['title']}"
    lines = [f"     {where} | {what}" for where, what in played.evidence]
    return "\n".join([f"\n✓ {number}. {words['title']}", *lines, f"     {words['lesson']}"])
