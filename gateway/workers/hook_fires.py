"""The hook job."""

from gateway.model.events import Event, EventName
from gateway.model.jobs import Job
from gateway.ports.hooks import Fire, Hooks


async def fire_hook(hooks: Hooks, job: Job) -> None:
    stored = job.body or {}
    event = Event(EventName(stored["name"]), stored["body"])
    await hooks.fire(Fire(job.target, event, job.id))
