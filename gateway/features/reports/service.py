"""Reading a report, for whoever may."""

from datetime import datetime
from itertools import islice

from gateway.core.context import AppContext
from gateway.core.logic.access import Refusal
from gateway.core.reading import read_request
from gateway.core.sql.tables import Tables
from gateway.features.queue.logic import span_of, visibility_of
from gateway.features.queue.model import Visibility
from gateway.features.reports.always_approved import (
    MOST_CLASSES,
    allowance_for,
    always_approved,
    class_of,
)
from gateway.features.reports.logic import approvers_of, for_each_person, rows_of, total_of
from gateway.features.reports.model import (
    AllowanceTerms,
    Bucket,
    By,
    Report,
    ReportQuery,
    ReportRow,
)
from gateway.features.reports.sql import Buckets
from gateway.model import clock
from gateway.model.actors import Actor, KeyActor, PersonActor
from gateway.model.errors import ForbiddenError
from gateway.model.settings import Config, Person

_WHO_IS_ASKED = (
    "A report by person shows who is asked what, so it needs an owner's key or one that reads "
    "every request. Ask for it by key or by rule."
)


async def read_report(ctx: AppContext, actor: Actor, query: ReportQuery) -> Report:
    """It counts only the requests that the actor may read."""
    config, now = ctx.config, clock.now()
    window = span_of(query.window, now, config.timezone)
    if query.by is By.PERSON and not _may_see_people(actor, config):
        raise ForbiddenError(_WHO_IS_ASKED, Refusal.OWNER_ONLY)
    owner = _as_owner(actor)

    def read(tables: Tables) -> Report:
        buckets = Buckets(tables.db, visibility_of(actor), window, now)
        counted = buckets.by(query.by)
        classes = always_approved(tables.db, buckets, config, owner) if owner else ()
        return Report(
            by=query.by,
            window=query.window,
            start=window.start if window else None,
            end=window.end if window else None,
            total=total_of(counted, now),
            rows=_rows(buckets, counted, query.by, config, now),
            always_approved=tuple(islice(classes, MOST_CLASSES)),
        )

    return await ctx.read_list(actor, read)


async def allowance_like(ctx: AppContext, actor: Actor, request_id: str) -> AllowanceTerms | None:
    """The terms for the class that this request is in."""
    request = await read_request(ctx, actor, request_id)
    return allowance_for(class_of(request), ctx.config) if _as_owner(actor) else None


def _rows(
    buckets: Buckets, counted: list[Bucket], by: By, config: Config, now: datetime
) -> tuple[ReportRow, ...]:
    if by is not By.PERSON:
        return rows_of(counted, now)
    examples = buckets.requests({bucket.example for bucket in counted})
    approvers = {request.seq: approvers_of(request, config) for request in examples}
    return rows_of(for_each_person(counted, approvers), now)


def _may_see_people(actor: Actor, config: Config) -> bool:
    """Whoever holds the local key runs as the gateway's own user, and so can read the config."""
    is_the_local_key = config.has_local_key and isinstance(actor, KeyActor)
    return is_the_local_key or visibility_of(actor) == Visibility()


def _as_owner(actor: Actor) -> Person | None:
    """Only an owner is shown an allowance's terms, as they quote the rules' conditions."""
    if not isinstance(actor, PersonActor) or visibility_of(actor) != Visibility():
        return None
    return actor.person if actor.person.owner else None
