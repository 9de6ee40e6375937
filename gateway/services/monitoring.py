"""Every metric, in Prometheus's text format."""

from collections.abc import Mapping

from prometheus_client import (
    CollectorRegistry,
    Gauge,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)

from gateway.model import clock
from gateway.model.errors import UnavailableError
from gateway.model.jobs import JobKind
from gateway.ports.surface import Surface
from gateway.services.core import Core
from gateway.services.readiness import Readiness
from gateway.store.backlog import Jobs


class Monitoring:
    def __init__(self, core: Core, surfaces: Mapping[str, Surface], readiness: Readiness) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._core = core
        self._surfaces = surfaces
        self._readiness = readiness

    async def scrape(self) -> bytes:
        """While the database is down its gauges are left out, rather than shown stale."""
        now = CollectorRegistry()
        ProcessCollector(registry=now)
        bots = Gauge("sayso_bot_ready", "1 if the bot is connected.", ["bot"], registry=now)
        for name, surface in self._surfaces.items():
            bots.labels(name).set(surface.health().ready)
        database = Gauge("sayso_database_ready", "1 if it can be read and written.", registry=now)
        is_ready = (await self._readiness.of_database()).ready
        database.set(is_ready and await self._add_backlog(now))
        return generate_latest(self._core.metrics.registry) + generate_latest(now)

    async def _add_backlog(self, registry: CollectorRegistry) -> bool:
        try:
            pending, jobs = await self._core.store.read(
                lambda tx: (tx.backlog.pending(), tx.backlog.jobs())
            )
        except UnavailableError:
            return False
        Gauge("sayso_pending", "Requests that wait for an answer.", registry=registry).set(pending)
        _add_outbox(registry, jobs)
        return True


def _add_outbox(registry: CollectorRegistry, jobs: Mapping[JobKind, Jobs]) -> None:
    def by_work(name: str, meaning: str) -> Gauge:
        return Gauge(name, meaning, ["work"], registry=registry)

    depth = by_work("sayso_outbox_depth", "Jobs that are waiting, running or to be retried.")
    age = by_work("sayso_outbox_age_seconds", "How long ago the oldest of them was queued.")
    given_up = by_work("sayso_outbox_given_up", "Jobs that failed for good.")
    now = clock.now()
    for kind, counts in jobs.items():
        depth.labels(kind).set(counts.owed)
        age.labels(kind).set((now - (counts.oldest_owed or now)).total_seconds())
        given_up.labels(kind).set(counts.given_up)
