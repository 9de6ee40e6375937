"""What each action of `sayso hooks` does."""

import argparse
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from textwrap import indent
from typing import Any

from gateway.app.loaded_config import LoadedConfig
from gateway.app.wiring import assembled
from gateway.core.kinds.approval import DEFAULT_ACTIONS
from gateway.core.logic import resolutions
from gateway.core.logic.views import event_of
from gateway.core.outbox.retries import failing_jobs, replay_job
from gateway.core.reading import current_event
from gateway.infra.config.problems import Problem, suggest
from gateway.model import clock
from gateway.model.actors import INBOX, PersonActor
from gateway.model.comments import Comment
from gateway.model.errors import NotFoundError, SaysoError
from gateway.model.events import Event, EventName
from gateway.model.jobs import Job, JobKind
from gateway.model.json_model import iso
from gateway.model.payload import Payload
from gateway.model.requests import Context, FollowUp, Request, Result, Rules
from gateway.model.responses import Response
from gateway.model.risk import Risk
from gateway.model.routes import ONLY_TIER
from gateway.model.settings import IMPLICIT_OWNER, Person
from gateway.ports.failures import DeliveryError
from hooks.filters import CALL_NAME
from hooks.hook import Hook, Mismatch, mismatches
from hooks.loading import hook_name
from hooks.rendering import render
from sayso.cli.terminal import literal, print_json, print_text, shorten, tell

_WIDEST_VALUE = 200


async def _list_hooks(args: argparse.Namespace, loaded: LoadedConfig) -> int:
    hooks = loaded.hooks.values()
    if args.json:
        print_json([_hook_row(hook) for hook in hooks])
    elif hooks:
        print_text("\n".join(map(_hook_text, hooks)))
    else:
        print_text(f"No hooks. Add a *.hook.md file under {loaded.config.brain_dir}.")
    return 0


async def _try_hook(args: argparse.Namespace, loaded: LoadedConfig) -> int:
    hook = loaded.hooks.get(args.hook.removesuffix(".hook.md"))
    if hook is None:
        raise NotFoundError(f"There is no hook {args.hook}. {suggest(args.hook, loaded.hooks)}")
    event = await _event_for(hook, args.request, loaded)
    try:
        text = render(hook, event)
    except DeliveryError as error:
        raise SaysoError(str(error)) from None
    # A sample is made to pass the filter, so only these can say that no real request would.
    for problem in loaded.problems:
        if _is_about(hook, problem, loaded.config.brain_dir):
            tell(str(problem))
    failed = mismatches(hook, event)
    if args.json:
        verdict = {"matches": not failed, "mismatches": [asdict(each) for each in failed]}
        print_json({**_hook_row(hook), **verdict, "text": text, "body": event.body})
        return 0
    sample = "a sample checkpoint" if hook.event is EventName.CHECKPOINT else "a sample request"
    against = args.request or sample
    would = "would not" if failed else "would"
    print_text(f"{hook.name} {would} fire on {against}. Nothing was run.")
    for mismatch in failed:
        print_text(_mismatch_text(mismatch))
    print_text(f"Action: {hook.describe_action()}\n\n{text}")
    return 0


async def _list_failed(args: argparse.Namespace, loaded: LoadedConfig) -> int:
    async with assembled(loaded) as components:
        jobs = await failing_jobs(components.ctx, [JobKind.HOOK])
    if args.json:
        print_json([_failure_row(job) for job in jobs])
    elif jobs:
        print_text("\n\n".join(map(_failure_text, jobs)))
        print_text("\nRun one again with: sayso hooks replay DELIVERY_ID")
    else:
        print_text("No hook has failed.")
    return 0


async def _replay(args: argparse.Namespace, loaded: LoadedConfig) -> int:
    async with assembled(loaded) as components:
        ids = [args.id]
        if args.all:
            failing = await failing_jobs(components.ctx, [JobKind.HOOK], None)
            ids = [job.id for job in failing if job.failed]
        for job_id in ids:
            await replay_job(components.ctx, job_id)
    if args.json:
        print_json({"replayed": ids})
    else:
        print_text(f"Queued {len(ids)} again, for the running gateway to pick up.")
    return 0


ACTIONS = {"list": _list_hooks, "test": _try_hook, "failed": _list_failed, "replay": _replay}


async def _event_for(hook: Hook, request_id: str | None, loaded: LoadedConfig) -> Event:
    if hook.event is EventName.CHECKPOINT:
        if request_id:
            raise SaysoError(f"{hook.event} is about no request. Try this hook without one.")
        return Event(hook.event, {"checkpoint": "eyJ.a-sample.checkpoint"})
    if request_id is None:
        return _sample_event(hook.event, hook.filter)
    async with assembled(loaded) as components:
        return await current_event(components.ctx, request_id, hook.event)


def _sample_event(name: EventName, wanted: Mapping[str, Sequence[Any]]) -> Event:
    """An approved deploy, with its fields changed to pass the filter `wanted`."""
    now = clock.now()
    request = Request(
        id="hitl_sample",
        kind="approval",
        payload=Payload(
            title="Deploy v2?",
            message="It has passed staging.",
            operation="./deploy.sh v2",
            actions=DEFAULT_ACTIONS,
            tags=("sample",),
        ),
        context=Context(asked_by="key:sample", blocking=True, producer="sample"),
        rules=Rules(
            owner="sample",
            credential="key:sample",
            risk=Risk.MODERATE,
            human_only=True,
            owners_only=True,
            stages=(ONLY_TIER,),
        ),
        created_at=now,
        expires_at=None,
        comments=(Comment(by=IMPLICIT_OWNER, at=now, text="Why now?", surface=INBOX),),
    )
    owner = PersonActor(Person(IMPLICIT_OWNER, owner=True), INBOX)
    resolution = resolutions.by_answer(request, owner, Response(action_id="approve"), now)
    follow_up = FollowUp(result=Result(ok=True, summary="Deployed.", at=now, by="key:sample"))
    body = dict(event_of(name, replace(request, resolution=resolution, follow_up=follow_up)).body)
    for field, values in wanted.items():
        if field == CALL_NAME:
            body["call"] = body["payload"]["call"] = {"name": values[0], "arguments": {}}
        else:
            body[field] = [values[0]] if isinstance(body.get(field), list) else values[0]
    return Event(name, body)


def _is_about(hook: Hook, problem: Problem, brain_dir: Path) -> bool:
    return hook_name(str(problem.file)) == str(brain_dir / hook.name)


def _mismatch_text(mismatch: Mismatch) -> str:
    found = "is absent" if mismatch.found is None else f"is {_shown(mismatch.found)}"
    wanted = " or ".join(map(_shown, mismatch.wanted))
    return f"  {mismatch.field} {found}, and the filter wants {wanted}."


def _shown(value: Any) -> str:
    return literal(shorten(json.dumps(value, ensure_ascii=False), _WIDEST_VALUE))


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
