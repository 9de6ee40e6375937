"""The action's steps: asking, and withdrawing a card that the asking left open."""

import os
from contextlib import suppress

from sayso.cli.exits import Exit, exit_for_error, exit_for_outcome, exit_for_signal
from sayso.cli.interrupts import Interrupted, raise_on_first_signal
from sayso.cli.work_flags import audience
from sayso.clients import Client
from sayso.errors import ApprovalCancelledError, ConflictError, InvalidInputError, SaysoError
from sayso.exchange import log
from sayso.github_action import inputs, runner
from sayso.github_action.request import approval_fields
from sayso.results import Request

_NO_SECRET = "Check the secret's name. GitHub gives no secrets to a pull request from a fork."
_AUTHORS_ARE_SHUT_OUT = (
    "The action shuts out those who wrote the change or started the run, as github:LOGIN, "
    "unless `allow-authors` is true."
)


def main(step: str) -> int:
    log.addHandler(runner.Warnings())
    try:
        # An empty one would fall back on whatever gateway the runner's own user has.
        url, token = inputs.required("url", str), inputs.required("token", str, _NO_SECRET)
        with Client(url, token) as client:
            return {"ask": ask, "withdraw": withdraw}[step](client)
    except SaysoError as error:
        is_about_authors = isinstance(error, InvalidInputError) and error.param == "notBy"
        runner.command("error", f"{error} {_AUTHORS_ARE_SHUT_OUT if is_about_authors else ''}")
        return exit_for_error(error)
    except Interrupted as interruption:
        return exit_for_signal(interruption.signal_number)


def ask(client: Client) -> int:
    # Every input is read first, so that a mistake in one wastes nobody's approval.
    title, fields = inputs.required("title", str), approval_fields()
    verifier = inputs.optional("audience", audience)
    masks_receipt = inputs.required("mask-receipt", inputs.boolean)

    raise_on_first_signal()
    try:
        closed: Request = client.await_approval(title, on_update=_Outputs().update, **fields)
    except ApprovalCancelledError as error:
        closed = error.request
    if not closed.approved:
        runner.command("error", f"{closed.hitl_id} {closed.summary}")
        return exit_for_outcome(closed)

    receipt = client.claim(closed, fields["operation"], audience=verifier).receipt or ""
    if masks_receipt:
        runner.command("add-mask", receipt)
    runner.set_output("receipt", receipt)
    runner.command("notice", f"{closed.hitl_id} {closed.summary}")
    return Exit.OK


def withdraw(client: Client) -> int:
    with suppress(ConflictError):  # It has closed meanwhile.
        client.cancel(os.environ["REQUEST_ID"], "The job stopped waiting.")
    return Exit.OK


class _Outputs:
    """Each is set as soon as it is known, since the step may be killed at any time."""

    def __init__(self) -> None:
        self._has_id = False

    def update(self, request: Request) -> None:
        if not self._has_id:
            self._has_id = True
            runner.set_output("request-id", request.hitl_id)
            print(f"Waiting for {request.hitl_id}.", flush=True)
        if request.outcome:
            runner.set_output("verdict", request.lapsed or request.outcome.verdict)
            runner.set_output("note", request.outcome.quote or "")
