"""Checking for work that is not getting done."""

from collections.abc import Collection, Iterator
from datetime import timedelta

from gateway.conversations.unheard import LOOK_BACK, unheard_replies
from gateway.model import clock
from gateway.model.events import Event
from gateway.model.findings import Finding, failure, ok, warning
from gateway.model.jobs import JobKind
from gateway.store.tx import Tx
from gateway.text.counts import counted
from hooks.hook import Hook
from hooks.matching import matches

_MOST_READ = 1000
_LATE = timedelta(minutes=1)  # a running gateway acts on a deadline within seconds
_RETRY = "press Retry on the inbox's Status page"
_REPLAY = "run `sayso hooks replay --all`"


def check_stuck_work(tx: Tx, is_served: bool) -> list[Finding]:
    found = [*_refused_cards(tx), *_failing_jobs(tx), *_left_waiting(tx, is_served)]
    return found or [ok(f"None, with {counted(tx.backlog.pending(), 'request')} open.")]


def check_replies(tx: Tx, hooks: Collection[Hook]) -> Finding:
    def is_hooked(event: Event) -> bool:
        return any(matches(hook, event) for hook in hooks)

    period = f"the last {LOOK_BACK.days} days"
    unheard = unheard_replies(tx, is_hooked, clock.now())
    if not unheard:
        return ok(f"None went unheard in {period}.")
    return warning(
        f"Nothing consumed what people typed on {counted(len(unheard), 'card')} in {period}. "
        f"Read the newest with `sayso show {unheard[0].id}`. To act on replies, add a "
        "hitl:responded hook, or ask with `onReply: conversation` and give the bot's role a `run`."
    )


def _refused_cards(tx: Tx) -> Iterator[Finding]:
    refused = tx.copies.refused_and_open(_MOST_READ)
    for chat in dict.fromkeys(copy.chat for copy in refused):
        there = [copy for copy in refused if copy.chat == chat]
        yield failure(
            f"{chat} refused {counted(len(there), 'open card')}, such as {there[0].request_id}: "
            f"{_brief(there[0].last_error)} Then {_RETRY}."
        )


def _failing_jobs(tx: Tx) -> Iterator[Finding]:
    for kind, jobs in tx.backlog.jobs().items():
        failing = tx.outbox.failing([kind], _MOST_READ)
        if jobs.given_up:
            last = next((job for job in failing if job.failed), None)
            cause = f" The last, for {last.target}: {_brief(last.last_error)}" if last else ""
            yield failure(
                f"Gave up on {counted(jobs.given_up, f'{kind} job')}.{cause} "
                f"Mend the cause, then {_REPLAY if kind is JobKind.HOOK else _RETRY}."
            )
        if retried := [job for job in failing if not job.failed]:
            yield warning(
                f"Still retrying {counted(len(retried), f'{kind} job')}. The last, for "
                f"{retried[0].target}: {_brief(retried[0].last_error)} Mend the cause."
            )


def _left_waiting(tx: Tx, is_served: bool) -> Iterator[Finding]:
    overdue = len(tx.requests.due(clock.now() - _LATE, _MOST_READ))
    owed = sum(jobs.owed for jobs in tx.backlog.jobs().values())
    if is_served and overdue:
        yield failure(
            f"The gateway is over a minute late with {counted(overdue, 'deadline')}. "
            "Read its log, check the machine's clock, and restart it."
        )
    elif not is_served and (overdue or owed):
        yield warning(
            f"Waiting for the gateway: {counted(owed, 'job')} and "
            f"{counted(overdue, 'passed deadline')}. Start it with `sayso serve`."
        )


def _brief(error: str | None) -> str:
    """A command's output follows the first line."""
    return (error or "No cause was recorded.").partition("\n")[0]
