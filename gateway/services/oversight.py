"""For owners: the state of each bot, all that failed to go out, and trying it again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from gateway.model.actors import PersonActor
from gateway.model.copies import Copy
from gateway.model.errors import ForbiddenError, NotFoundError
from gateway.model.jobs import Job, JobKind
from gateway.model.requests import Request
from gateway.ports.surface import Health, Surface
from gateway.rules.access import Rule
from gateway.services import copies
from gateway.services.core import Core
from gateway.services.failures import Failures
from gateway.services.ledger import Ledger
from gateway.store.tx import Tx

_MOST_LISTED = 100


@dataclass(frozen=True, slots=True)
class BotStatus:
    name: str
    platform: str
    health: Health | None  # None: it is off


@dataclass(frozen=True, slots=True)
class Trouble:
    """A job that has failed or, with no `job`, an open request's card that a chat refused."""

    id: str
    kind: JobKind
    target: str  # a hook, a webhook or a chat
    error: str
    request: Request | None
    job: Job | None = None


class Oversight:
    def __init__(self, core: Core, surfaces: Mapping[str, Surface]) -> None:
        self._core = core
        self._surfaces = surfaces
        self._failures = Failures(core)

    def bots(self, actor: PersonActor) -> list[BotStatus]:
        _require_owner(actor)
        bots = self._core.config.bots
        return [BotStatus(bot.name, bot.platform, self._health_of(bot.name)) for bot in bots]

    async def troubles(self, actor: PersonActor) -> list[Trouble]:
        _require_owner(actor)
        jobs = await self._failures.listed(most=_MOST_LISTED)

        def describe(tx: Tx) -> list[Trouble]:
            refused = [_of_copy(tx, copy) for copy in tx.copies.refused_and_open(_MOST_LISTED)]
            return [*refused, *(_of_job(tx, job) for job in jobs)]

        found = await self._core.store.read(describe)
        return [replace(it, error=self._core.redactor.text(it.error)) for it in found]

    async def retry_job(self, actor: PersonActor, job_id: str) -> None:
        _require_owner(actor)
        await self._failures.replay(job_id)

    async def retry_copy(self, actor: PersonActor, copy_id: str) -> None:
        _require_owner(actor)

        def retry(ledger: Ledger) -> None:
            copy = ledger.tx.copies.get(copy_id)
            if copy is None:
                raise NotFoundError(f"There is no card {copy_id!r}.")
            copies.try_again(ledger, *copies.take(ledger, copy))

        await self._core.transact(retry)

    def _health_of(self, bot: str) -> Health | None:
        if bot not in self._surfaces:
            return None
        health = self._surfaces[bot].health()
        return replace(health, detail=self._core.redactor.text(health.detail))


def _require_owner(actor: PersonActor) -> None:
    if not actor.person.owner:
        raise ForbiddenError("Only an owner can see or retry this.", Rule.OWNER_ONLY)


def _of_copy(tx: Tx, copy: Copy) -> Trouble:
    request = tx.requests.get(copy.request_id)
    return Trouble(copy.id, JobKind.CARD, str(copy.chat), copy.last_error or "", request)


def _of_job(tx: Tx, job: Job) -> Trouble:
    copy = tx.copies.get(job.target) if job.kind is JobKind.CARD else None
    target = str(copy.chat) if copy else job.target
    request = tx.requests.get(job.request_id)
    return Trouble(job.id, job.kind, target, job.last_error or "", request, job)
