"""A change in progress, with the steps and jobs that commit together with it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from gateway.core.signals import EVENTS, request_topic, tree_topic
from gateway.core.sql.tables import Tables
from gateway.infra.cipher import Cipher
from gateway.infra.db.base import Db
from gateway.infra.text.wording import Words
from gateway.model.actors import Actor
from gateway.model.brain import Brain
from gateway.model.chats import Chat
from gateway.model.events import PUBLISHED, SHOWN_LIVE, Step, StepType
from gateway.model.jobs import Job, JobKind, Priority, chat_queue
from gateway.model.requests import Request
from gateway.model.settings import Config
from gateway.model.tokens import new_id
from gateway.ports.hooks import Hooks

_DELIVERY_ID_PREFIX = "dlv_"
_PARALLEL_CALLS = 4


@dataclass(frozen=True)
class Listeners:
    """The one way in which features hear of what the core does to a request.

    Each is called inside the transaction, in order. `app/wiring.py` lists them all.
    """

    # A step has been put on the request's timeline.
    on_step: Sequence[Callable[["Transaction", Request, Step], None]]
    # `Request.due_at` has passed. Each does its own part if that is due, and returns the request.
    on_due: Sequence[Callable[["Transaction", Request], Request]]


class Transaction(Tables):
    """The tables, and what a change leads to: steps, jobs, and whom to wake."""

    def __init__(
        self,
        db: Db,
        now: datetime,
        config: Config,
        brain: Brain,
        hooks: Hooks,
        say: Words,
        cipher: Cipher,
        listeners: Listeners,
    ) -> None:
        super().__init__(db)
        self.now = now
        self.config = config
        self.brain = brain
        self.say = say
        self.cipher = cipher
        self.hooks = hooks
        self.listeners = listeners
        self.at_work_on: str | None = None  # the request to name in the log, if this fails
        self.pressed: set[str] = set()  # the requests whose cards a person has just used
        self.steps: list[tuple[str, Step]] = []
        self.closed: list[Request] = []
        self.topics: set[str] = set()  # whom to wake, as `Signals` names them
        self.queue_names: set[str] = set()  # the outbox's queues that got a job

    def note(
        self, request: Request, what: StepType, actor: Actor | None = None, **detail: Any
    ) -> None:
        by, surface = (actor.name, actor.surface) if actor else (None, None)
        self.record(request, Step(what, self.now, by, surface, _present(detail)))

    def record(self, request: Request, step: Step) -> None:
        """Put a step on the timeline, and tell all who listen."""
        self.steps.append((request.id, step))
        if step.type in SHOWN_LIVE:
            self.topics.add(EVENTS)
        if step.type in PUBLISHED:
            self.topics.add(request_topic(request.id))
            if request.rules.tree:
                self.topics.add(tree_topic(request.rules.tree))
        for listener in self.listeners.on_step:
            listener(self, request, step)

    def enqueue(
        self,
        kind: JobKind,
        target: str,
        queue_name: str,
        request_id: str,
        body: Mapping[str, Any] | None = None,
        *,
        priority: Priority = Priority.NORMAL,
        concurrency: int = 1,
        most_attempts: int | None = None,
        asker: str = "",
    ) -> str:
        """Add a job, which exists exactly if this transaction commits. Returns its id."""
        job_id = new_id(_DELIVERY_ID_PREFIX)
        job = Job(job_id, kind, target, queue_name, request_id, self.now, body, priority)
        self._add(replace(job, concurrency=concurrency, most_attempts=most_attempts, asker=asker))
        return job_id

    def enqueue_in_chat(
        self, kind: JobKind, request: Request, chat: Chat, target: str, priority: Priority
    ) -> None:
        asker = request.rules.owner
        self.enqueue(kind, target, chat_queue(chat), request.id, priority=priority, asker=asker)

    def enqueue_call(
        self, kind: JobKind, request: Request, webhook: str, body: Mapping[str, Any]
    ) -> None:
        queue_name, asker = f"webhook:{webhook}", request.rules.owner
        self.enqueue(
            kind, webhook, queue_name, request.id, body, concurrency=_PARALLEL_CALLS, asker=asker
        )

    def enqueue_again(self, job: Job) -> None:
        self._add(replace(job, id=new_id(_DELIVERY_ID_PREFIX), created_at=self.now))

    def _add(self, job: Job) -> None:
        self.outbox.add(job)
        self.queue_names.add(job.queue_name)


def _present(detail: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in detail.items() if value is not None}
