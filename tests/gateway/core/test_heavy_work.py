"""Lists, searches and large bodies hold up no other call, and a caller can have only so many."""

import asyncio
import threading
from contextlib import asynccontextmanager
from pathlib import Path

from gateway.core.heavy_work import MOST_LISTS
from gateway.flows.authenticate import Credentials
from gateway.infra.db.base import SCANNERS
from tests.support.gateway import token_of
from tests.support.processes import is_running
from tests.support.secrets import SECRET, ask_secret, give_secret
from tests.support.waiting import PATIENCE, until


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


def huge_widget(*more):
    widget = {"file": "ui://engine/review", "input": {"items": ["a"], "more": [*more, *"x" * 9000]}}
    return {"actions": [{"id": "review", "label": "Review", "style": "success", "widget": widget}]}


async def test_a_keys_large_bodies_take_turns_and_hold_up_nothing_else(gateway):
    key = await Credentials(gateway.ctx).authenticate(token_of("ci"))

    async with slow_scans(lambda work: gateway.ctx.heavy.run(key, lambda: work(None)), 1):
        large = asyncio.create_task(gateway.approval(message="word " * 2000))
        await gateway.approval()
        await gateway.approval(message="word " * 2000, by="other")
        assert not large.done()

    assert (await large)["requestStatus"] == "pending"


async def test_a_huge_body_is_redacted_by_a_worker_that_ends_with_the_gateway(new_gateway):
    gateway = new_gateway()
    (gateway.folder / "pickle.py").write_text("raise SystemExit")  # it must not be imported
    await gateway.spawn()
    huge = huge_widget(token_of("other"), "token=abcd1efgh2ijkl3")

    row = await gateway.approval(**huge)
    refused = await gateway.call(
        "POST",
        "/v1/requests",
        {"kind": "approval", "title": "?", "runId": token_of("other"), **huge},
    )

    assert row["payload"]["actions"][0]["widget"]["input"]["more"][:3] == [
        "[redacted]",
        "token=[redacted]",
        "x",
    ]
    assert (refused.status_code, refused.json()["error"]["param"]) == (422, "runId")
    pid = gateway.process.pid
    (worker,) = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    await gateway.kill()
    await until(lambda: not is_running(worker), "the worker to end")


async def test_a_secret_that_a_person_gave_is_scrubbed_from_a_huge_body_too(gateway):
    await give_secret(gateway, await ask_secret(gateway))

    row = await gateway.approval(**huge_widget(f"Use {SECRET}."))

    assert row["payload"]["actions"][0]["widget"]["input"]["more"][0] == "Use [redacted]."


async def test_a_body_of_countless_unknown_fields_is_refused_without_listing_them(gateway):
    unknown = {f"k{number}": 1 for number in range(80_000)}

    refused = await gateway.call("POST", "/v1/requests", {"kind": "approval", **unknown})

    assert refused.status_code == 422
    assert "80,000 fields that are unknown" in refused.json()["error"]["message"]
