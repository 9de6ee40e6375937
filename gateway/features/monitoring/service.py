"""What monitors ask for: whether the database is ready, and the metrics for Prometheus."""

import asyncio
import logging
import math
import time
from collections.abc import Mapping

from prometheus_client import (
    CollectorRegistry,
    Gauge,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)

from gateway.core.context import AppContext
from gateway.core.sql.tables import Tables
from gateway.features.monitoring.sql import Backlog, JobCounts, WaitingCards
from gateway.model import clock
from gateway.model.errors import UnavailableError
from gateway.model.jobs import JobKind
from gateway.ports.surface import Health, Surface

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 5
# Anyone may ask, and must not be able to keep the disk busy by asking.
_SECONDS_BETWEEN_WRITES = 1
_READY = Health(True, "It can be read and written.")


class Readiness:
    """Whether the database can take a request right now."""

    def __init__(self, ctx: AppContext) -> None:
        self._ctx = ctx
        self._probe: asyncio.Task[Health] | None = None
        self._written_at = -math.inf
        self._last_failure = ""

    async def of_database(self) -> Health:
        """Callers share one probe, so none pile up behind a database that hangs."""
        if self._probe is None or self._probe.done():
            self._probe = asyncio.create_task(self._run_probe())
        probe = self._probe
        await asyncio.wait([probe], timeout=_PATIENCE_SECONDS)
        if not probe.done():
            return Health(False, f"It has not answered within {_PATIENCE_SECONDS} s.")
        return probe.result()

    async def _run_probe(self) -> Health:
        try:
            await self._ctx.read(lambda tables: tables.facts.key_id())
        except Exception as error:
            return self._failed("It cannot be read.", error)
        if problem := self._ctx.store.replicas.problem:
            return self._failed("This replica is cut off from the others.", problem)
        if time.monotonic() - self._written_at >= _SECONDS_BETWEEN_WRITES:
            try:
                await self._ctx.write(lambda txn: txn.facts.note_probe(clock.now()))
            except Exception as error:
                return self._failed("It cannot be written.", error)
            self._written_at = time.monotonic()
        self._last_failure = ""
        return _READY

    def _failed(self, failure: str, error: Exception | str) -> Health:
        """The cause can name a host or a user, so it is for the log alone."""
        if failure != self._last_failure:
            cause = str(error).partition("\n")[0]
            log.error("The database is not ready. %s %s", failure, cause)
        self._last_failure, self._written_at = failure, -math.inf
        return Health(False, f"{failure} The log has the cause.")


async def scrape_metrics(
    ctx: AppContext, surfaces: Mapping[str, Surface], readiness: Readiness
) -> bytes:
    """While the database is down its gauges are left out, rather than shown stale."""
    disable_created_metrics()  # type: ignore[no-untyped-call]
    gauges = CollectorRegistry()
    ProcessCollector(registry=gauges)
    bots = Gauge("sayso_bot_ready", "1 if the bot is connected.", ["bot"], registry=gauges)
    for name, surface in surfaces.items():
        bots.labels(name).set(surface.health().ready)
    database = Gauge("sayso_database_ready", "1 if it can be read and written.", registry=gauges)
    is_ready = (await readiness.of_database()).ready
    database.set(is_ready and await _add_backlog(ctx, gauges))
    return generate_latest(ctx.metrics.registry) + generate_latest(gauges)


async def _add_backlog(ctx: AppContext, registry: CollectorRegistry) -> bool:
    """False if the database could not be read."""

    def read(tables: Tables) -> tuple[int, dict[JobKind, JobCounts], list[WaitingCards]]:
        backlog = Backlog(tables.db)
        return backlog.pending(), backlog.jobs(), backlog.cards()

    try:
        pending, jobs, cards = await ctx.read(read)
    except UnavailableError:
        return False
    Gauge("sayso_pending", "Requests that wait for an answer.", registry=registry).set(pending)
    _add_outbox(registry, jobs)
    waiting = Gauge("sayso_cards_waiting", "Cards not posted yet.", ["state"], registry=registry)
    waiting.labels("folded").set(sum(it.cards for it in cards if it.is_folded))
    waiting.labels("queued").set(sum(it.cards for it in cards if not it.is_folded))
    return True


def _add_outbox(registry: CollectorRegistry, jobs: Mapping[JobKind, JobCounts]) -> None:
    def by_work(name: str, meaning: str) -> Gauge:
        return Gauge(name, meaning, ["work"], registry=registry)

    depth = by_work("sayso_outbox_depth", "Jobs that are waiting, running or to be retried.")
    age = by_work("sayso_outbox_age_seconds", "How long ago the oldest of them was queued.")
    given_up = by_work("sayso_outbox_given_up", "Jobs that failed for good.")
    now = clock.now()
    for kind, counts in jobs.items():
        depth.labels(kind).set(counts.queued)
        age.labels(kind).set((now - (counts.oldest_queued or now)).total_seconds())
        given_up.labels(kind).set(counts.given_up)
