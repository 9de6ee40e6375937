"""What a waiting command says on standard error, and how it reports the end."""

import logging
import sys
from collections.abc import Callable

from sayso.cli import terminal
from sayso.cli.exits import exit_for_outcome
from sayso.errors import ApprovalCancelledError
from sayso.exchange import log
from sayso.results import Comment, Decision, Delivery, Request


class Progress(logging.Handler):
    """Progress is shown on a terminal only. Comments, and that no chat has it, show anywhere."""

    def __init__(self, on_ctrl_c: str) -> None:
        super().__init__()
        self.latest: Request | None = None
        self._on_ctrl_c = on_ctrl_c
        self._delivery_described: tuple[str, str | None] | None = None
        log.setLevel(logging.INFO if sys.stderr.isatty() else logging.WARNING)
        log.addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        terminal.tell(record.getMessage())

    def update(self, request: Request) -> None:
        comments_told = len(self.latest.comments) if self.latest is not None else 0
        for comment in request.comments[comments_told:]:
            _tell_comment(comment, can_be_answered=request.pending)
        is_first, self.latest = self.latest is None, request
        if not request.pending:
            return
        if is_first:
            until = (
                f" until {terminal.local_time(request.expires_at)}" if request.expires_at else ""
            )
            log.info("Waiting for %s%s. Ctrl-C %s.", request.hitl_id, until, self._on_ctrl_c)
        if request.delivery is not None:
            self._describe_delivery(request.hitl_id, request.delivery)

    def _describe_delivery(self, hitl_id: str, delivery: Delivery) -> None:
        standing = (delivery.state, delivery.last_error)
        if standing == self._delivery_described:
            return
        self._delivery_described = standing
        if delivery.state == "inbox_only":
            log.warning(
                "No chat bot can post %s, so it waits for a person in the web inbox only.",
                hitl_id,
            )
        elif delivery.state == "queued" and delivery.last_error:
            log.info("The card is not posted yet (%s). It is being retried.", delivery.last_error)
        elif delivery.state == "held":
            log.info("A parent agent has the question first.")
        elif delivery.state == "delivered":
            log.info("The card is posted.")


def _tell_comment(comment: Comment, can_be_answered: bool) -> None:
    if comment.from_asker:
        return
    terminal.tell(f"{comment.by} {'asks' if comment.question else 'says'}: {comment.text}")
    if comment.question and not comment.answered and can_be_answered:
        terminal.tell(f'To answer, run: sayso comment {comment.hitl_id} "TEXT"')


def report_end(wait: Callable[[], Decision], as_json: bool) -> int:
    """Wait, print how the request ended, and return the exit code that says the same."""
    try:
        closed: Request = wait()
    except ApprovalCancelledError as error:
        closed = error.request
    return report_closed(closed, as_json)


def report_closed(closed: Request, as_json: bool) -> int:
    if as_json:
        terminal.print_json(closed.raw)
    elif not isinstance(closed, Decision) or closed.lapsed:
        # Not on standard output, where `$(sayso ask ...)` would take it for the answer.
        terminal.tell(f"{closed.hitl_id} {closed.summary}")
    elif closed.kind == "question":
        for answer in closed.answers:
            terminal.print_text("\n".join(answer.selected) or answer.text or "")
        if closed.outcome.timed_out:
            terminal.tell("Nobody answered in time, so this is the default answer.")
        _tell_note(closed)
    elif closed.verdict == "submitted":
        terminal.print_json(closed.data)
        _tell_note(closed)
    else:
        terminal.print_text(closed.summary)
        if closed.data is not None:  # what was approved is not always what was asked
            terminal.print_json(closed.data)
    return exit_for_outcome(closed)


def _tell_note(decision: Decision) -> None:
    """Not on standard output, where a script would take it for part of the answer."""
    if decision.note:
        terminal.tell(f"Note: {decision.note}")
