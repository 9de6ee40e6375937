"""Queueing and firing hooks and callbacks.

A step queues its jobs in its own transaction, and the outbox fires them once that has committed.
The top-level `hooks` package loads hook files and runs their actions.
"""

from gateway.core.context import AppContext
from gateway.core.logic.views import event_of
from gateway.core.outbox.retries import retry_while_db_down
from gateway.core.transaction import Transaction
from gateway.infra.webhooks import Webhooks
from gateway.model.events import CLOSING_STEPS, PUBLISHED, Event, EventName, Step
from gateway.model.jobs import Job, JobKind, hook_queue
from gateway.model.requests import Request
from gateway.ports.failures import DeliveryError
from gateway.ports.hooks import Fire, Hooks


def enqueue_hooks(txn: Transaction, request: Request, step: Step) -> None:
    """Queue a job for each hook that matches the step's event."""
    name = PUBLISHED.get(step.type)
    if name is not None and txn.hooks.listen_to(name):
        enqueue_event(txn, event_of(name, request, step), request.id, request.rules.owner)


def enqueue_event(txn: Transaction, event: Event, request_id: str, asker: str = "") -> None:
    body = {"name": event.name.value, "body": event.body}
    for hook in txn.hooks.subscribers(event):
        txn.enqueue(
            JobKind.HOOK,
            hook.name,
            hook_queue(hook.name),
            request_id,
            body,
            concurrency=hook.concurrency,
            most_attempts=hook.attempts,
            asker=asker,
        )


async def fire_hook(hooks: Hooks, job: Job) -> None:
    """Run the hook with the event as it was when the job was queued."""
    stored = job.body or {}
    event = Event(EventName(stored["name"]), stored["body"])
    await hooks.fire(Fire(job.target, event, job.id))


def enqueue_callback(txn: Transaction, request: Request, step: Step) -> None:
    """Queue the request's callback, if it has one and the step closes it."""
    if step.type in CLOSING_STEPS and request.rules.callback:
        body = event_of(EventName.RESPONDED, request).body
        txn.enqueue_call(JobKind.CALLBACK, request, request.rules.callback, body)


async def fire_callback(ctx: AppContext, webhooks: Webhooks, job: Job) -> None:
    """A request is `stuck` for as long as its callback keeps failing."""
    try:
        await webhooks.call(job.target, job.id, job.body or {})
    except DeliveryError:
        await _set_stuck(ctx, job, True)
        raise
    # It is cleared even on a first attempt, since an operator's retry starts the count again.
    await retry_while_db_down(lambda: _set_stuck(ctx, job, False))


async def _set_stuck(ctx: AppContext, job: Job, stuck: bool) -> None:
    await ctx.write(lambda txn: txn.requests.set_stuck(job.request_id, stuck))
