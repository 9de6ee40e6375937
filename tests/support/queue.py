"""Requests put straight into a real store, so that a test can choose their times and rules."""

from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import timedelta

from gateway.app.loaded_config import LoadedConfig
from gateway.app.wiring import assembled
from gateway.core.kinds.approval import DEFAULT_ACTIONS
from gateway.features.queue.logic import parse_query
from gateway.features.queue.service import read_page
from gateway.model import clock
from gateway.model.actors import API, PersonActor
from gateway.model.payload import Payload
from gateway.model.requests import Context, Request, Resolution, Rules, Status
from gateway.model.responses import Outcome, Responder, Verdict
from gateway.model.risk import Risk
from gateway.model.routes import Stage
from gateway.model.settings import Person
from gateway.model.tokens import new_id

OWNER = PersonActor(Person("ada", owner=True), API)


@asynccontextmanager
async def context_of(gateway):
    """The gateway's `AppContext`, with its database open and nothing running."""
    gateway.write_config()
    async with assembled(LoadedConfig.load(gateway.config_path)) as components:
        yield components.ctx


def ago(**time):
    return clock.now() - timedelta(**time)


def pending(
    title="Deploy v2?",
    *,
    created_at=None,
    expires_at=None,
    risk=Risk.MODERATE,
    tags=(),
    owner="ci",
    agent_path=(),
    route=(("owners",),),
    owners_only=True,
    **context,
):
    return Request(
        id=new_id("hitl_"),
        kind="approval",
        payload=Payload(title=title, actions=DEFAULT_ACTIONS, tags=tags),
        context=Context(asked_by=f"key:{owner}", blocking=False, **context),
        rules=Rules(
            owner=owner,
            credential=f"key:{owner}",
            risk=risk,
            human_only=True,
            owners_only=owners_only,
            stages=tuple(Stage(to=to) for to in route),
            agent_path=agent_path,
        ),
        created_at=created_at or clock.now(),
        expires_at=expires_at,
    )


def closed(request, at, status=Status.ANSWERED, responder=Responder.PERSON):
    verdict = Verdict.APPROVED if status is Status.ANSWERED else Verdict.CLOSED
    outcome = Outcome(verdict=verdict, label=verdict.in_words, responder=responder)
    return replace(request, resolution=Resolution(status=status, at=at, outcome=outcome))


async def store(ctx, *requests):
    await ctx.write(lambda txn: [txn.requests.add(request, None) for request in requests])


async def page(ctx, actor=OWNER, **params):
    pairs = [
        (name, str(value))
        for name, given in params.items()
        for value in (given if isinstance(given, list) else [given])
    ]
    return await read_page(ctx, actor, parse_query(pairs))


async def every_page(ctx, actor=OWNER, **params):
    found, cursor = [], ""
    while cursor is not None:
        this = await page(ctx, actor, cursor=cursor, **params)
        found += this.items
        cursor = this.next_cursor
    return found


async def titles(ctx, actor=OWNER, **params):
    return {request.payload.title for request in await every_page(ctx, actor, **params)}


async def listing(gateway, by="ada", **params):
    response = await gateway.call("GET", "/v1/requests", by=by, **params)
    assert response.status_code == 200, response.text
    return response.json()


async def listed(gateway, by="ada", **params):
    return ids((await listing(gateway, by, **params))["items"])


def ids(rows):
    return [row["hitlId"] for row in rows]
