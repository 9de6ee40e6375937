"""What each action of `sayso hooks` does."""

import argparse
import json
from textwrap import indent
from typing import Any

from gateway.app.deployment import Deployment
from gateway.app.wiring import assembled
from gateway.files.spelling import suggest
from gateway.model.errors import NotFoundError, SaysoError
from gateway.model.events import Event
from gateway.model.jobs import Job, JobKind
from gateway.model.wire import iso
from gateway.ports.failures import DeliveryError
from gateway.rules.samples import sample_event
from gateway.services.events import Events
from gateway.services.failures import Failures
from hooks.hook import Hook
from hooks.matching import matches
from hooks.rendering import render
from sayso.cli.terminal import print_json, print_text


async def list_hooks(args: argparse.Namespace, deployment: Deployment) -> int:
    hooks = deployment.hooks.values()
    if args.json:
        print_json([_hook_row(hook) for hook in hooks])
    elif hooks:
        print_text("\n".join(map(_hook_text, hooks)))
    else:
        print_text(f"No hooks. Add a *.hook.md file under {deployment.config.brain_dir}.")
    return 0


async def try_hook(args: argparse.Namespace, deployment: Deployment) -> int:
    hook = deployment.hooks.get(args.hook.removesuffix(".hook.md"))
    if hook is None:
        raise NotFoundError(f"There is no hook {args.hook}. {suggest(args.hook, deployment.hooks)}")
    event = await _event_for(hook, args.request, deployment)
    try:
        text = render(hook, event)
    except DeliveryError as error:
        raise SaysoError(str(error)) from None
    fires = matches(hook, event)
    if args.json:
        print_json({**_hook_row(hook), "matches": fires, "text": text, "body": event.body})
        return 0
    against = args.request or "a sample request"
    verdict = "would fire" if fires else "would not fire, as its filter does not match"
    print_text(f"{hook.name} {verdict}, on {against}. Nothing was run.")
    print_text(f"Action: {hook.describe_action()}\n\n{text}")
    return 0


async def list_failed(args: argparse.Namespace, deployment: Deployment) -> int:
    async with assembled(deployment) as parts:
        jobs = await Failures(parts.core).listed([JobKind.HOOK])
    if args.json:
        print_json([_failure_row(job) for job in jobs])
    elif jobs:
        print_text("\n\n".join(map(_failure_text, jobs)))
        print_text("\nRun one again with: sayso hooks replay DELIVERY_ID")
    else:
        print_text("No hook has failed.")
    return 0


async def replay(args: argparse.Namespace, deployment: Deployment) -> int:
    async with assembled(deployment) as parts:
        failures = Failures(parts.core)
        ids = [args.id]
        if args.all:
            ids = [job.id for job in await failures.listed([JobKind.HOOK], None) if job.failed]
        for job_id in ids:
            await failures.replay(job_id)
    if args.json:
        print_json({"replayed": ids})
    else:
        print_text(f"Queued {len(ids)} again, for the running gateway to pick up.")
    return 0


ACTIONS = {"list": list_hooks, "test": try_hook, "failed": list_failed, "replay": replay}


async def _event_for(hook: Hook, request_id: str | None, deployment: Deployment) -> Event:
    if request_id is None:
        return sample_event(hook.event, hook.filter)
    async with assembled(deployment) as parts:
        return await Events(parts.core).of_request(request_id, hook.event)


def _hook_row(hook: Hook) -> dict[str, Any]:
    return {
        "name": hook.name,
        "event": hook.event,
        "filter": hook.filter,
        "action": hook.describe_action(),
        "attempts": hook.attempts,
        "concurrency": hook.concurrency,
    }


def _hook_text(hook: Hook) -> str:
    tests = (f"{name}: {json.dumps(values)[1:-1]}" for name, values in hook.filter.items())
    condition = f" where {'; '.join(tests)}" if hook.filter else ""
    return f"{hook.name}\n  on {hook.event}{condition}\n  {hook.describe_action()}"


def _failure_row(job: Job) -> dict[str, Any]:
    return {
        "deliveryId": job.id,
        "hook": job.target,
        "hitlId": job.request_id,
        "createdAt": iso(job.created_at),
        "attempts": job.attempts,
        "state": "failed" if job.failed else "retrying",
        "error": job.last_error,
    }


def _failure_text(job: Job) -> str:
    state = "given up" if job.failed else "will be retried"
    heading = f"{job.id}  {job.target}  {job.request_id}  attempts: {job.attempts}, {state}"
    return f"{heading}\n{indent(job.last_error or '', '  ')}"
