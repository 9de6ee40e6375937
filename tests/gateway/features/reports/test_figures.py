from dataclasses import replace
from datetime import timedelta

import pytest

from gateway.features.reports.model import Figures, ReportQuery
from gateway.features.reports.service import read_report
from gateway.model.responses import Responder, Response, Vote, VotesAndAdvice
from tests.support.manual import ROOT
from tests.support.queue import OWNER, ago, closed, context_of, pending, store

MINUTE = 60_000


@pytest.fixture
async def ctx(database, new_gateway):
    async with context_of(new_gateway(database=database)) as ctx:
        yield ctx


def approved_after(minutes, opened, by="ada", responder=Responder.PERSON, **fields):
    at = opened + timedelta(minutes=minutes)
    request = closed(pending(created_at=opened, **fields), at, responder=responder)
    return replace(request, resolution=request.resolution.model_copy(update={"by": by}))


def with_votes(request, **minutes_by_person):
    votes = tuple(
        Vote(
            by=name,
            tier=0,
            at=request.created_at + timedelta(minutes=minutes),
            response=Response(action_id="approve"),
        )
        for name, minutes in minutes_by_person.items()
    )
    return replace(request, votes_and_advice=VotesAndAdvice(votes=votes))


async def report(ctx, **query):
    return await read_report(ctx, OWNER, ReportQuery(**query))


def waits_in_minutes(rows):
    return [(it.name, it.median_wait_ms / MINUTE, it.p90_wait_ms / MINUTE) for it in rows]


async def test_waits_are_those_of_answers_and_the_longest_come_first(ctx):
    opened = ago(days=2)
    await store(
        ctx,
        *(approved_after(minutes, opened) for minutes in (7, 1, 9, 3, 100, 5, 2, 8, 4, 6)),
        *(approved_after(0, opened, responder=Responder.ALLOWANCE) for _ in range(20)),
        with_votes(approved_after(600, opened, "bob", owner="other"), cleo=30, bob=600),
    )

    by_key, by_person = await report(ctx), await report(ctx, by="person")

    assert waits_in_minutes(by_key.rows) == [("other", 600, 600), ("ci", 5.5, 9)]
    assert waits_in_minutes(by_person.rows) == [
        ("bob", 600, 600),
        ("cleo", 30, 30),
        ("ada", 5.5, 9),
    ]
    assert by_key.total == by_person.total
    assert (by_key.total.median_wait_ms, by_key.total.p90_wait_ms) == (6 * MINUTE, 100 * MINUTE)


async def test_a_window_holds_what_was_opened_in_it_and_all_that_has_waited_since_before(ctx):
    old = ago(days=40)
    await store(
        ctx,
        approved_after(1, old),
        approved_after(39 * 24 * 60, old),  # opened before the 30 days, and closed within them
        with_votes(pending(created_at=old), ada=1),
        approved_after(1, ago(days=10)),
        pending(),
    )

    async def asked_approved_pending(window):
        total = (await report(ctx, window=window)).total
        return total.asked, total.approved, total.pending

    assert await asked_approved_pending("30d") == (2, 1, 2)
    assert await asked_approved_pending("all") == (5, 3, 2)
    assert await asked_approved_pending("yesterday") == (0, 0, 1)
    assert await asked_approved_pending(f"{old.date()}/{ago(days=38).date()}") == (3, 2, 1)
    assert await asked_approved_pending("2001-01-01/2001-12-31") == (0, 0, 0)
    bob, ada = (await report(ctx, by="person")).rows
    assert (bob.name, bob.asked, bob.pending, ada.approved, ada.pending) == ("bob", 2, 2, 1, 1)
    assert timedelta(milliseconds=bob.oldest_pending_ms).days == 40


def test_the_manual_explains_every_figure():
    page = (ROOT / "docs/how-to/reports.md").read_text()

    assert [it.alias for it in Figures.model_fields.values() if f"`{it.alias}`" not in page] == []
