"""What every part of a running gateway works with, and the one way to read and to write."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from gateway.core.heavy_work import HeavyWork, apart_if_huge
from gateway.core.idle_streams import IdleStream
from gateway.core.live_config import LiveConfig
from gateway.core.metrics import Metrics
from gateway.core.signals import STEPS, Signals
from gateway.core.sql.steps import steps_to_store
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Listeners, Transaction
from gateway.infra.cipher import Cipher
from gateway.infra.db.base import Db, Store
from gateway.infra.db.notifications import notify_replicas
from gateway.infra.text.redaction import Redactor
from gateway.infra.text.wording import Words
from gateway.model import clock
from gateway.model.actors import ALLOWANCE, REMEMBERED, Actor, Asker, PersonActor
from gateway.model.brain import Brain
from gateway.model.errors import TurnedAwayError, mark_with_request
from gateway.model.events import Step
from gateway.model.jobs import bot_of_queue
from gateway.model.json_model import JsonModel
from gateway.model.settings import Config
from gateway.ports.hooks import Hooks

T = TypeVar("T")
M = TypeVar("M", bound=JsonModel)

# Operators filter on this name, which the manual shows.
_step_log = logging.getLogger("gateway.services.step_log")

# Names of our own. A step's other details can hold what people wrote.
_SHOWN = ("verdict", "rule", "code")


@dataclass(frozen=True)
class AppContext:
    live_config: LiveConfig
    brain: Callable[[], Brain]  # the current one: it is reloaded while we run
    hooks: Callable[[], Hooks]
    store: Store
    redactor: Redactor
    say: Words
    secret_key: bytes = field(repr=False)
    listeners: Listeners
    signals: Signals = field(default_factory=Signals)
    metrics: Metrics = field(default_factory=Metrics)
    heavy: HeavyWork = field(default_factory=HeavyWork)
    idle_streams: set[IdleStream] = field(default_factory=set)

    @property
    def config(self) -> Config:
        """It changes while we run, so ask again rather than keep it."""
        return self.live_config.current

    def redactor_for(self, actor: Actor) -> Redactor:
        secrets = actor.secrets if isinstance(actor, Asker) else ()
        return self.redactor.also_hiding(secrets) if secrets else self.redactor

    @cached_property
    def cipher(self) -> Cipher:
        return Cipher(self.secret_key)

    async def read(self, work: Callable[[Tables], T], *, by_key: bool = False) -> T:
        """Look at what is committed. `Store.read` says when `by_key` may be set."""
        return await self.store.read(lambda db: work(Tables(db)), by_key=by_key)

    async def scan(self, actor: Actor, work: Callable[[Tables], T]) -> T:
        """A `read` of many requests, in the caller's turn. Only other scans can wait for it."""
        async with self.heavy.turn_to_scan(actor):
            return await self.store.scan(lambda db: work(Tables(db)))

    async def read_list(self, actor: Actor, work: Callable[[Tables], T]) -> T:
        """A `scan` that begins a call, and is refused if the caller has too many under way."""
        with self.heavy.one_more_list(actor):
            return await self.scan(actor, work)

    async def write(self, work: Callable[[Transaction], T]) -> T:
        """Commit a change together with its steps and jobs, then wake whoever waits for it.

        Any error undoes the change, except a refusal, which is kept on the request's timeline.
        """
        # A caller that is cancelled cannot undo the commit, so it must not skip the waking.
        result = await asyncio.shield(self._commit_and_wake(work))
        if isinstance(result, TurnedAwayError):
            raise result
        return result

    async def _commit_and_wake(self, work: Callable[[Transaction], T]) -> T | TurnedAwayError:
        txn, result = await self.store.write(lambda db: self._run(db, work))
        self.signals.wake(txn.topics, txn.queue_names)
        for request_id, step in txn.steps:
            _log_step(request_id, step)
        self.metrics.count(txn.steps, txn.closed)
        return result

    def _run(
        self, db: Db, work: Callable[[Transaction], T]
    ) -> tuple[Transaction, T | TurnedAwayError]:
        txn = Transaction(
            db,
            clock.now(),
            self.config,
            self.brain(),
            self.hooks(),
            self.say,
            self.cipher,
            self.listeners,
        )
        result: T | TurnedAwayError
        try:
            result = work(txn)
        except TurnedAwayError as refusal:
            result = refusal
        except Exception as error:
            mark_with_request(error, txn.at_work_on)
            raise
        # A chat's queue runs on the replica that leads its bot. Any other queue can start here.
        bot_queues = [name for name in txn.queue_names if bot_of_queue(name)]
        notify_replicas(db, self.store.replicas.me, txn.topics, bot_queues)
        if stored := steps_to_store(txn.steps, txn.requests.changes(), txn.now):
            # Last, as they hold the lock that puts commits in order.
            txn.timelines.append(stored, self.cipher.digest)
            txn.topics.add(STEPS)
        return txn, result


def _log_step(request_id: str, step: Step) -> None:
    fields = {"hitlId": request_id, "step": step.type, "by": step.by or "gateway"}
    if step.surface in (REMEMBERED, ALLOWANCE):  # or it would read as that person's own press
        fields["via"] = step.surface
    fields |= {name: step.detail[name] for name in _SHOWN if name in step.detail}
    _step_log.info("", extra={"fields": fields})


def as_stored(ctx: AppContext, actor: Actor, said: M) -> M:
    """A person's words are stored as they were typed, and a machine's are redacted."""
    if isinstance(actor, PersonActor):
        return said
    redactor = ctx.redactor_for(actor)
    fields = apart_if_huge(redactor.json, said.to_json())
    redactor.refuse_known(fields)
    return said.from_stored(fields)


def text_as_stored(ctx: AppContext, actor: Actor, text: str | None) -> str | None:
    if text is None or isinstance(actor, PersonActor):
        return text
    return ctx.redactor_for(actor).text(text)
