"""`sayso run`"""

import argparse
import os
import shlex
import shutil
from contextlib import closing
from pathlib import Path

from sayso.call_json import call_json
from sayso.calls.asking import approval
from sayso.calls.claiming import claim, try_to_report
from sayso.calls.queue import get
from sayso.cli import terminal, values
from sayso.cli.child import Child, Ending
from sayso.cli.exits import Exit, exit_for_outcome
from sayso.cli.named_files import NamedFiles, changes_between, checksums_of
from sayso.cli.opening import send_and_wait
from sayso.cli.parser import add_examples
from sayso.cli.request_flags import add_approval_flags, add_request_flags, request_fields
from sayso.cli.work_flags import audience
from sayso.drivers import BlockingDriver
from sayso.endpoint import Endpoint
from sayso.errors import ConflictError, UsageError
from sayso.fields import CallFields
from sayso.plans import Plan
from sayso.receipts.pins import CHECKSUMS, Pin
from sayso.results import Request

SUMMARY = "ask to run a command, run it once if approved, and report how it went"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] -- COMMAND..."
    parser.add_argument(
        "command", metavar="COMMAND", nargs=argparse.REMAINDER, help="a program and its arguments"
    )
    parser.add_argument("--title", metavar="TEXT", help="what it does, in a line")
    parser.add_argument(
        "--may-change",
        metavar="FILE",
        type=values.text,
        action="append",
        default=[],
        help="a file on the command line that may change while the card waits; repeatable",
    )
    parser.add_argument(
        "--audience",
        metavar="NAME",
        type=audience,
        help="who will verify the receipt, which the command gets as SAYSO_RECEIPT",
    )
    add_request_flags(parser, runs_it=True)
    add_approval_flags(parser)
    add_examples(
        parser,
        "sayso run --approvals-needed 2 --expires 2h -- ./deploy.sh v2",
        then="It exits with the command's code. If that never ran: 77 denied, 75 expired, "
        "cancelled or a file that it names has changed, 69 gateway unreachable.",
    )


def run(args: argparse.Namespace) -> int:
    command = _command_in(args.command)
    endpoint = Endpoint.resolve(args.url)
    files = NamedFiles(command, args.may_change, key=endpoint.token or "")
    pins = files.pins()
    call = _call_of(command, checksums_of(pins), args.may_change)
    if not shutil.which(command[0]):
        _warn_of_missing(command[0])
    with closing(BlockingDriver(endpoint)) as driver:
        request, changes = _ask(driver, command, call, args)
        if changes:
            terminal.tell(_not_run_after(changes))
            code: int = Exit.UNDECIDED
        elif request.approved:
            request = driver.run(_claim(request, command, call, pins, args.audience))
            if request.response.get("note"):
                terminal.tell(f"{request.hitl_id} {request.summary}")
            ending = _run_if_unchanged(command, call, files, request.receipt or "")
            if not ending.exited:
                terminal.tell(ending.summary)
            request = driver.run(try_to_report(request, ending.code == 0, ending.summary))
            code = ending.code
        else:
            # Standard output is the command's alone.
            terminal.tell(f"Not run: {request.hitl_id} {request.summary}")
            code = exit_for_outcome(request)
    if args.json:
        # The receipt is for the command, and must not end up in a job's log.
        terminal.print_json({name: it for name, it in request.raw.items() if name != "receipt"})
    return code


def _call_of(command: list[str], checksums: dict[str, str], may_change: list[str]) -> CallFields:
    # As one text, since the gateway knows a secret by the flag that stands before it.
    arguments = {"command": shlex.join(command), "folder": str(Path.cwd()), CHECKSUMS: checksums}
    return call_json("run", {**arguments, "mayChange": may_change} if may_change else arguments)


def _warn_of_missing(program: str) -> None:
    terminal.tell(
        f"{program} is missing or not executable, so the approval would be spent on a failed "
        "start. If it is built while the card waits, name it with --may-change."
    )


def _ask(
    driver: BlockingDriver, command: list[str], call: CallFields, args: argparse.Namespace
) -> tuple[Request, list[str]]:
    """The closed request, or an earlier one with this idempotency key and what changed since."""
    title = args.title or f"Run {terminal.shorten(terminal.one_line(command[0]), 200)}?"
    fields = {"allow_reply": False, **request_fields(args)}
    fields |= {"operation": shlex.join(command), "call": call, "will_claim": True}
    try:
        return send_and_wait(driver, approval(title, fields)), []
    except ConflictError as error:
        if error.code != "idempotency_conflict":
            raise
        earlier = driver.run(get(error.detail["hitlId"]))
        then = earlier.payload.get("call", {}).get("arguments", {})
        changes = changes_between(then.get(CHECKSUMS, {}), call["arguments"][CHECKSUMS])
        is_used = earlier.claim is not None and earlier.claim.state == "claimed"
        if is_used or not changes:
            raise
        return earlier, changes


def _claim(
    request: Request,
    command: list[str],
    call: CallFields,
    pins: dict[str, Pin],
    verifier: str | None,
) -> Plan[Request]:
    were_read = {name: pin for name, pin in pins.items() if pin["sha256"]}
    return claim(request, shlex.join(command), call=call, audience=verifier, files=were_read)


def _run_if_unchanged(
    command: list[str], call: CallFields, files: NamedFiles, receipt: str
) -> Ending:
    """After the claim, which leaves a file the least time to change unseen."""
    if changes := changes_between(call["arguments"][CHECKSUMS], checksums_of(files.pins())):
        return Ending(Exit.UNDECIDED, _not_run_after(changes))
    return Child(command, {**os.environ, "SAYSO_RECEIPT": receipt}).run()


def _not_run_after(changes: list[str]) -> str:
    return (
        f"Not run: {', '.join(changes)} since the approval was asked for. "
        "Ask again, with --may-change for a file that is meant to change."
    )


def _command_in(words: list[str]) -> list[str]:
    """Without the `--`, a misplaced `--approvals-needed 2` would quietly go to the command."""
    if len(words) < 2 or words[0] != "--" or not words[1].strip():
        raise UsageError(
            "Put the command after `--`, as in `sayso run --risk high -- ./deploy.sh`."
        )
    return words[1:]
