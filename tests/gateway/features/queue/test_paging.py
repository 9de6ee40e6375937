import asyncio
import random
import threading
from collections import Counter
from dataclasses import replace
from datetime import timedelta

import psycopg
import pytest

from gateway.features.queue import sql_filters
from gateway.features.queue.model import Sort
from gateway.features.queue.sql_filters import FIRST_REACH
from gateway.model.json_model import iso
from gateway.model.requests import Status
from gateway.model.responses import Response, Verdict, Vote, VotesAndAdvice
from gateway.model.risk import Risk
from tests.support.queue import (
    ago,
    closed,
    context_of,
    every_page,
    ids,
    listing,
    page,
    pending,
    store,
)
from tests.support.waiting import until

START = ago(days=10)
FAR = START + timedelta(days=1000)


def day(number):
    return START + timedelta(days=number)


def any_request(chance, number):
    """Times repeat, so that every sort has ties to break."""
    request = pending(
        chance.choice(["red", "blue"]),
        created_at=START + timedelta(seconds=number // 5),
        expires_at=chance.choice([None, day(11), day(12), day(20)]),
        risk=chance.choice(list(Risk)),
        tags=chance.sample("abcdef", chance.randrange(3)),
        producer=chance.choice("xxxxyyz"),
        owner=chance.choice(["ci", "ci", "shop"]),
    )
    status = chance.choice([Status.PENDING, Status.ANSWERED, *Status])
    if status is Status.PENDING:
        return request
    request = closed(request, day(chance.randrange(6)), status)
    people = chance.sample(["ada", "bob", "cleo"], chance.randint(1, 2))
    votes = tuple(Vote(by=name, tier=0, at=START, response=Response()) for name in people)
    return replace(
        request,
        resolution=request.resolution.model_copy(update={"by": people[-1]}),
        votes_and_advice=VotesAndAdvice(votes=votes),
        stuck=chance.random() < 0.2,
    )


def verdict(request):
    return request.resolution and request.resolution.outcome.verdict


def approvers(request):
    votes = request.votes_and_advice.votes
    return {vote.by for vote in votes} if verdict(request) is Verdict.APPROVED else set()


def in_order(requests, sort):
    """`requests` are in the order of creation, and Python's sort is stable."""
    match sort:
        case Sort.OLDEST:
            return requests
        case Sort.NEWEST:
            return requests[::-1]
        case Sort.EXPIRY:
            return sorted(requests, key=lambda request: request.expires_at or FAR)
        case Sort.RISK:
            return sorted(requests, key=lambda request: -request.rules.risk.rank)
    decided = (request for request in requests if request.resolution)
    return sorted(decided, key=lambda request: request.resolution.at)[::-1]


FILTERS = [
    ({}, lambda r: True),
    ({"status": ["pending", "expired"]}, lambda r: r.status in ("pending", "expired")),
    ({"tag": ["a", "b"]}, lambda r: {"a", "b"} & set(r.payload.tags)),
    ({"producer": "x", "tag": "c"}, lambda r: r.context.producer == "x" and "c" in r.payload.tags),
    ({"q": "red", "stuck": False}, lambda r: r.payload.title == "red" and not r.stuck),
    ({"stuck": True}, lambda r: r.stuck),
    ({"risk": ["safe", "dangerous"]}, lambda r: r.rules.risk in ("safe", "dangerous")),
    ({"approvedBy": ["ada", "bob"]}, lambda r: {"ada", "bob"} & approvers(r)),
    (
        {"askedBy": "key:shop", "verdict": "closed"},
        lambda r: r.rules.owner == "shop" and verdict(r) == "closed",
    ),
    ({"closesWithinHours": 60}, lambda r: r.pending and (r.expires_at or FAR) <= day(12)),
    (
        {"window": f"{iso(day(2))}/{iso(day(4))}"},
        lambda r: r.pending or day(2) <= r.resolution.at < day(4),
    ),
]
FACETS = {
    "kind": lambda r: [r.kind],
    "producer": lambda r: [r.context.producer],
    "askedBy": lambda r: [r.context.asked_by],
    "risk": lambda r: [r.rules.risk],
    "verdict": lambda r: [verdict(r)],
    "approvedBy": approvers,
    "tag": lambda r: r.payload.tags,
}


@pytest.mark.parametrize("reach", [2, FIRST_REACH])
async def test_every_sort_and_filter_pages_through_exactly_its_rows(ctx, reach, monkeypatch):
    # A short reach makes these few rows take the paths that a long history does.
    monkeypatch.setattr(sql_filters, "FIRST_REACH", reach)
    chance = random.Random(7)
    requests = [any_request(chance, number) for number in range(120)]
    await store(ctx, *requests)

    for params, passes in FILTERS:
        for sort in Sort:
            found = await every_page(ctx, sort=sort, limit=13, **params)
            expected = in_order(list(filter(passes, requests)), sort)
            assert [each.id for each in found] == [each.id for each in expected], (params, sort)


async def test_facets_count_alike_whichever_way_the_requests_are_found(ctx):
    chance = random.Random(7)
    requests = [any_request(chance, number) for number in range(120)]
    await store(ctx, *requests)
    rare = ({"window": f"{iso(day(8))}/{iso(day(9))}"}, lambda r: r.pending)

    for params, passes in [*FILTERS, rare]:
        facets = (await page(ctx, facets=True, limit=1, **params)).facets
        passing = list(filter(passes, requests))
        for name, values_of in FACETS.items():
            if name not in params:
                counted = Counter(value for r in passing for value in values_of(r) if value)
                assert facets[name] == counted, (name, params)


async def test_a_page_has_fifty_rows_and_the_last_has_no_cursor(ctx):
    await store(ctx, *(pending() for _ in range(100)))

    first = await page(ctx)
    last = await page(ctx, cursor=first.next_cursor)

    assert (len(first.items), len(last.items), last.next_cursor) == (50, 50, None)


async def test_no_row_is_skipped_or_repeated_while_requests_arrive_and_close(
    gateway_on_each_database,
):
    gateway, chance = gateway_on_each_database, random.Random(11)
    waiting, decided = [], []

    async def arrive():
        fields = {"risk": chance.choice(list(Risk)), "expiresInMs": chance.choice([None, 900_000])}
        waiting.append(await gateway.approval(**fields))

    async def close():
        decided.append(row := waiting.pop(chance.randrange(len(waiting))))
        assert (await gateway.approve(row)).is_success

    await asyncio.gather(*(arrive() for _ in range(16)))
    for params in [{"status": "pending"}, *({"sort": sort} for sort in Sort)]:
        were_waiting, were_decided, seen, cursor = ids(waiting), ids(decided), [], ""
        while cursor is not None:
            reading = listing(gateway, cursor=cursor, limit=6, **params)
            this, *_ = await asyncio.gather(reading, arrive(), close())
            seen, cursor = seen + ids(this["items"]), this["nextCursor"]

        there_throughout = {*were_waiting, *were_decided}
        if "status" in params:
            there_throughout &= set(ids(waiting))
        elif params["sort"] is Sort.DECIDED:
            there_throughout = set(were_decided)
        assert len(seen) == len(set(seen)), params
        assert there_throughout <= set(seen), params


async def test_a_slow_commit_is_not_passed_over_on_postgres(postgres, new_gateway):
    slow, quick = pending("slow"), [pending("quick"), pending("quick")]
    inserted, may_commit = threading.Event(), threading.Event()

    def add_slowly(tables):
        tables.requests.add(slow, None)
        assert tables.requests.get(slow.id)  # so the insert has reached the server
        inserted.set()
        may_commit.wait()

    url = postgres.new_database()
    async with context_of(new_gateway(database=url)) as ctx:
        try:
            writes = [asyncio.create_task(ctx.write(add_slowly))]
            await until(inserted.is_set)
            writes.append(asyncio.create_task(store(ctx, *quick)))
            await until(lambda: writes[1].done() or someone_waits_for_a_lock(url))
            during = await page(ctx, sort="oldest", limit=1)
        finally:
            may_commit.set()
        await asyncio.gather(*writes)
        rest = await page(ctx, sort="oldest", cursor=during.next_cursor or "")

    assert [each.id for each in (*during.items, *rest.items)] == [r.id for r in (slow, *quick)]


def someone_waits_for_a_lock(url):
    with psycopg.connect(url) as db:
        return db.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone()
