"""Lists, searches and reports hold up no other call, and one caller can have only so many."""

import asyncio
import threading
from contextlib import asynccontextmanager

from gateway.core.heavy_work import MOST_LISTS
from gateway.flows.authenticate import Credentials
from gateway.infra.db.base import SCANNERS
from tests.support.gateway import token_of
from tests.support.waiting import PATIENCE


@asynccontextmanager
async def slow_scans(scan, count):
    """Scans that last as long as the block does."""
    done = threading.Event()
    scans = [asyncio.create_task(scan(lambda _: done.wait(PATIENCE))) for _ in range(count)]
    try:
        yield
    finally:
        done.set()
    assert all(await asyncio.gather(*scans)), "something waited for a scan to end"


async def test_only_lists_wait_while_every_scanner_is_busy(gateway_on_each_database):
    gateway = gateway_on_each_database
    paths = ("/v1/requests?q=deploy", "/v1/reports", "/v1/grants")

    async with slow_scans(gateway.ctx.store.scan, 10 * SCANNERS):
        lists = [asyncio.create_task(gateway.call("GET", path, by="ada")) for path in paths]
        row = await gateway.approval()
        path = f"/v1/requests/{row['hitlId']}/answer"
        await gateway.call("POST", path, {"actionId": "approve"}, by="bob")

        assert (await gateway.read(row))["approved"]
        assert (await gateway.http.get("/readyz")).status_code == 200
        assert not any(listing.done() for listing in lists)

    assert [reply.status_code for reply in await asyncio.gather(*lists)] == [200, 200, 200]


async def test_a_key_and_its_agents_share_one_cap_and_hold_up_no_other_key(gateway):
    agent = await gateway.register("worker")
    key = await Credentials(gateway.ctx).authenticate(token_of("ci"))

    async with slow_scans(lambda work: gateway.ctx.read_list(key, work), MOST_LISTS):
        refused = [await gateway.call("GET", "/v1/requests", by=by) for by in ("ci", agent)]
        assert (await gateway.call("GET", "/v1/requests", by="other")).status_code == 200
        await gateway.approval(operation="x" * 100_000)

    assert [reply.status_code for reply in refused] == [429, 429]
    assert refused[0].json()["error"]["detail"] == {"limit": "listsUnderWay"}
    assert (await gateway.call("GET", "/v1/requests")).status_code == 200


async def test_a_page_of_large_requests_ends_early_and_skips_none(gateway):
    options = [{"label": str(n), "description": "d" * 10_000} for n in range(50)]
    question = {"kind": "question", "questions": [{"question": "Which?", "options": options}]}
    opened = [(await gateway.open(question))["hitlId"] for _ in range(5)]

    first = (await gateway.call("GET", "/v1/requests", sort="oldest")).json()
    rest = await gateway.call("GET", "/v1/requests", sort="oldest", cursor=first["nextCursor"])

    assert [row["hitlId"] for row in first["items"]] == opened[:4]
    assert [row["hitlId"] for row in rest.json()["items"]] == opened[4:]
    assert rest.json()["nextCursor"] is None
