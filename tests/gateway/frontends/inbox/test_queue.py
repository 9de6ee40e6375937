import asyncio
import csv
import io
import json
from datetime import UTC, datetime

from tests.support.queue import listed, pending, store


def count_of(page, name, value):
    return page.one("li", id=f"filter-{name}-{value}").text.split()[-1]


async def test_an_empty_inbox_shows_how_to_send_a_first_request(gateway, visit):
    page = await (await visit(gateway)).get()

    assert 'confirm "Deploy v2?"' in page.text
    assert "SAYSO_TOKEN" in page.text


async def test_the_first_request_is_never_left_to_a_key_that_cannot_ask(new_gateway, visit):
    gateway = new_gateway()
    gateway.add_key("boss", supervisor={})
    gateway.config["keys"].reverse()

    page = await (await visit(await gateway.start())).get()

    assert "the token of the key other." in page.text


async def test_a_row_says_who_of_several_owners_has_approved(gateway, visit):
    await gateway.approve(await gateway.approval(approvalsNeeded=2))

    assert "1 of 2 so far: ada" in (await (await visit(gateway)).get()).text


async def test_filters_count_combine_and_come_off_again(gateway, visit):
    agent = await gateway.register("planner")
    await gateway.approval("Refund", producer="billing")
    await gateway.question("Currency?", producer="billing")
    await gateway.approval("Deploy", agentId=agent["agentId"])
    ada = await visit(gateway)

    everything = await ada.get()
    billing = await ada.get(everything.href("billing"))
    questions = await ada.get(billing.href("Question"))

    assert everything.titles == ["Refund", "Currency?", "Deploy"]
    assert count_of(everything, "kind", "approval") == "2"
    assert count_of(billing, "kind", "approval") == "1"
    assert questions.titles == ["Currency?"]
    assert (await ada.get(everything.href("planner"))).titles == ["Deploy"]
    assert (await ada.get(questions.href("Remove the filter"))).titles == ["Currency?"]
    assert (await ada.get(questions.href("Clear"))).titles == everything.titles


async def test_views_search_sorts_windows_and_pages(gateway, visit):
    await gateway.approval("Mild")
    await gateway.approval("Grave", risk="restricted", message="Übersicht")
    await gateway.approve(await gateway.approval("Done"))
    ada = await visit(gateway)
    home, today = await ada.get(), datetime.now(UTC).date()

    assert (await ada.get(home.href("Highest risk"))).titles == ["Grave", "Mild"]
    assert (await ada.get(home.href("Closed"))).titles == ["Done"]
    assert (await ada.get(home.href("Restricted"))).titles == ["Grave"]
    approved = await ada.get(approvedBy="ada")
    assert approved.titles == (await ada.get(approved.href("Closed"))).titles == ["Done"]
    assert (await ada.get(approved.href("Open"))).titles == home.titles
    assert (await ada.get(q="üBER")).titles == ["Grave"]
    assert (await ada.get(q="")).titles == home.titles == ["Mild", "Grave"]
    assert (await ada.get(view="closed", to=today, **{"from": "2020-01-01"})).titles == ["Done"]
    assert "Nothing matches" in (await ada.get(view="closed", window="2020-01-01/2020-01-02")).text
    first = await ada.get(view="all", limit=2)
    assert first.titles + (await ada.get(first.href("Next page"))).titles == [
        "Done",
        "Grave",
        "Mild",
    ]


async def test_a_bad_parameter_is_named(gateway, visit):
    ada = await visit(gateway)

    for name in ("view", "sort", "window", "cursor", "kind", "colour"):
        page = await ada.get(**{name: "nonsense"})
        assert page.status == 422
        assert name in page.text


async def test_a_bulk_decision_takes_what_it_may_and_explains_each_skip(gateway, visit):
    plain = await gateway.approval("Plain")
    yes_only = await gateway.approval("Yes only", actions=[{"id": "approve", "label": "OK"}])
    taken = await gateway.approval("Taken")
    await gateway.question()
    await gateway.approval("Unticked")
    ada = await visit(gateway)
    offered = (await ada.get()).all("input", name="ids")
    await gateway.approve(taken, by="bob")

    ids = [row["hitlId"] for row in (plain, yes_only, taken)]
    page = await ada.post("/bulk", ids=ids, verdict="deny", note="Freeze")

    assert len(offered) == 5
    assert "Denied 1 request. Cancelled 1 request that had no Deny button. Skipped 1:" in page.text
    assert "Taken This is already closed." in page.text
    assert page.titles == ["Which region?", "Unticked"]
    assert "You cannot approve it from here" not in page.text
    assert (await gateway.read(plain))["response"] == {"actionId": "deny", "note": "Freeze"}


async def test_what_is_on_other_pages_can_be_cancelled_but_not_approved(gateway, visit):
    rows = [pending(owner="other" if n == 0 else "ci") for n in range(203)]
    await store(gateway.ctx, *rows)
    ada = await visit(gateway)
    first = await ada.get((await ada.get()).href("key:ci"))
    matching = first.one("button", id="select-matching").attributes["data-ids"]
    later = await gateway.approval("Later")

    refused = await ada.post("/bulk", ids=rows[1].id, matching=matching, verdict="approve")
    cancelled = await ada.post("/bulk", ids=rows[1].id, matching=matching, verdict="cancel")
    again = await ada.post("/bulk", matching=matching, verdict="cancel")

    assert "Select all 202 that match" in first.text
    assert refused.status == 422 and "You can approve only what this page shows" in refused.text
    assert refused.one("input", name="matching").attributes["value"] == matching
    assert "Cancelled 202 requests." in cancelled.text
    assert "Skipped 202:" in again.text and "And 152 more." in again.text
    assert await listed(gateway, status="pending") == [rows[0].id, later["hitlId"]]


async def test_the_export_holds_every_page_of_the_view_and_only_what_one_may_read(gateway, visit):
    rows = [await gateway.question(f"={n}", addressee="cleo", tags=["a"]) for n in range(3)]
    await gateway.question("Another tag", addressee="cleo")
    await gateway.question("For dan", addressee="dan", tags=["a"])
    await gateway.cancel(await gateway.question("Closed", addressee="cleo", tags=["a"]))
    cleo = await visit(gateway, "cleo")
    first = await cleo.get(tag="a", sort="newest", limit=2)
    last = await cleo.get(first.href("Next page"))

    table, lines = [await cleo.http.get(last.href(name)) for name in ("CSV", "JSON Lines")]

    assert table.headers["content-disposition"].startswith('attachment; filename="requests-')
    read = csv.DictReader(io.StringIO(table.content.decode("utf-8-sig")))
    assert [row["title"] for row in read] == ["'=2", "'=1", "'=0"]
    exported = list(map(json.loads, lines.text.splitlines()))
    assert exported == [await gateway.read(row, by="cleo") for row in rows[::-1]]
    for name in ("format", "window"):
        page = await cleo.get("/export", **{name: "nonsense"})
        assert page.status == 422 and f"{name} must be one of" in page.text


async def test_a_bulk_approval_tells_what_was_counted_from_what_was_left(gateway, visit):
    two = await gateway.approval("Two", approvalsNeeded=2, notBy=["cleo"])
    wordy = await gateway.approval("Wordy", message="And drop the old database.")
    ada = await visit(gateway)
    before = await ada.get()

    page = await ada.post("/bulk", ids=[two["hitlId"], wordy["hitlId"]], verdict="approve")

    assert "Not to be decided by cleo" in before.text
    assert before.text.count("A list does not show its message") == 1
    assert "Approved 0" not in page.text
    assert "Your approval was counted on 1 request: Two" in page.text
    assert "Skipped 1: Wordy A list does not show its message" in page.text


async def test_a_bulk_decision_with_nothing_ticked_keeps_its_note(gateway, visit):
    await gateway.approval()

    page = await (await visit(gateway)).post("/bulk", verdict="approve", note="Fine")

    assert page.status == 422
    assert "Select at least one request." in page.text
    assert "Fine" in page.one("textarea").text


async def test_someone_who_is_not_an_owner_learns_nothing_of_other_requests(gateway, visit):
    agent = await gateway.register("secret-agent")
    hidden = await gateway.approval("secret plan", producer="secret-co", agentId=agent["agentId"])
    own = await gateway.question("Yours", addressee="cleo")
    cleo = await visit(gateway, "cleo")

    pages = [
        await cleo.get(),
        await cleo.get(view="all", q="plan"),
        await cleo.get(view="all", agentId=agent["agentId"]),
        await cleo.open(own),
        await cleo.open(hidden),
        await cleo.act(hidden, "cancel"),
        await cleo.post("/bulk", ids=hidden["hitlId"], verdict="deny"),
        await cleo.get("/status"),
    ]

    assert [page.status for page in pages] == [200, 200, 200, 200, 404, 404, 200, 403]
    assert not any("secret" in page.response.text for page in pages)
    assert pages[0].titles == ["Yours"]
    assert pages[0].one("title").text.startswith("(1)")
    assert not pages[0].all("li", id="filter-kind-approval")
    assert "Nothing matches" in pages[1].text
    assert hidden["hitlId"] not in pages[3].response.text
    assert (await gateway.read(hidden))["requestStatus"] == "pending"


async def test_the_stream_resumes_from_its_page_and_holds_only_what_one_may_read(gateway, visit):
    cleo = await visit(gateway, "cleo")
    stream_path = (await cleo.get()).one("body").attributes["data-events"]
    await gateway.question("For dan", addressee="dan")
    await gateway.question("For cleo", addressee="cleo")

    async with cleo.http.stream("GET", stream_path) as stream, asyncio.timeout(30):
        events = (line[5:] async for line in stream.aiter_lines() if line.startswith("data:"))
        assert json.loads(await anext(events))["title"] == "For cleo"

        await cleo.post("/logout")
        await gateway.question("After signing out", addressee="cleo")
        assert [line async for line in events] == []
