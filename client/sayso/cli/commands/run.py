"""`sayso run`"""

import argparse
import shlex
import shutil
from contextlib import closing

from sayso.calls.asking import approval
from sayso.calls.claiming import claim, try_to_report
from sayso.cli import terminal
from sayso.cli.child import Child
from sayso.cli.exits import exit_for_outcome
from sayso.cli.opening import send_and_wait
from sayso.cli.parser import add_examples
from sayso.cli.request_flags import add_approval_flags, add_request_flags, request_fields
from sayso.drivers import BlockingDriver
from sayso.endpoint import Endpoint
from sayso.errors import UsageError

SUMMARY = "ask to run a command, run it once if approved, and report how it went"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] -- COMMAND..."
    parser.add_argument(
        "command", metavar="COMMAND", nargs=argparse.REMAINDER, help="a program and its arguments"
    )
    parser.add_argument("--title", metavar="TEXT", help="what it does, in a line")
    add_request_flags(parser, runs_it=True)
    add_approval_flags(parser)
    add_examples(
        parser,
        "sayso run --approvals-needed 2 --expires 2h -- ./deploy.sh v2",
        then="It exits with the command's code. If that never ran: 77 denied, 75 expired or "
        "cancelled, 69 gateway unreachable.",
    )


def run(args: argparse.Namespace) -> int:
    command = _command_in(args.command)
    operation = shlex.join(command)
    title = args.title or f"Run {terminal.shorten(terminal.one_line(command[0]), 200)}?"
    fields = {"allow_reply": False, **request_fields(args), "operation": operation}
    if not shutil.which(command[0]):  # Only a warning: it may be built while the card waits.
        terminal.tell(
            f"{command[0]} is missing or not executable. Mend that before it is approved, "
            "or the approval is spent on a failed start."
        )
    with closing(BlockingDriver(Endpoint.resolve(args.url))) as driver:
        request = send_and_wait(driver, approval(title, fields))
        if request.approved:
            request = driver.run(claim(request, operation))
            ending = Child(command).run()
            if not ending.exited:
                terminal.tell(ending.summary)
            request = driver.run(try_to_report(request, ending.code == 0, ending.summary))
            code = ending.code
        else:
            # Standard output is the command's alone.
            terminal.tell(f"Not run: {request.hitl_id} {request.summary}")
            code = exit_for_outcome(request)
    if args.json:
        terminal.print_json(request.raw)
    return code


def _command_in(words: list[str]) -> list[str]:
    """Without the `--`, a misplaced `--approvals-needed 2` would quietly go to the command."""
    if len(words) < 2 or words[0] != "--" or not words[1].strip():
        raise UsageError(
            "Put the command after `--`, as in `sayso run --risk high -- ./deploy.sh`."
        )
    return words[1:]
