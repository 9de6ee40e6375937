"""What was entered goes only where it was meant to, and whatever is not kept or sent is said."""

import asyncio

import pytest
import pytest_asyncio
from playwright.async_api import expect

from tests.support.browser import see_a_live_update, sign_in
from tests.support.forms import ask_form, ask_refund
from tests.support.gateway import Gateway
from tests.support.secrets import ask_secret
from tests.support.widgets import DENY, page_of, reviewing

pytestmark = pytest.mark.asyncio(loop_scope="session")


@pytest_asyncio.fixture(loop_scope="session")
async def gateway(tmp_path):
    gateway = Gateway(tmp_path / "gateway")
    gateway.config["routes"] = {
        "tiers": [{"to": ["person:ada"], "timeout": "1h"}, {"to": ["owners"]}]
    }
    yield await gateway.start()
    await gateway.close()


async def open_page(page, gateway, row):
    await page.goto(f"{gateway.url}/requests/{row['hitlId']}")


async def test_a_draft_is_not_applied_to_an_identical_request_or_a_revision(gateway, page):
    first, identical = await ask_refund(gateway), await ask_refund(gateway)
    await open_page(page, gateway, first)
    await page.get_by_text("Edit the values").click()
    await page.get_by_label("Amount").fill("40")
    await page.get_by_label("Note").fill("Lowered to 40")

    revision = await ask_refund(gateway, supersedes=first["hitlId"])

    await expect(page.locator("#unsent")).to_contain_text("Amount: 40")
    for other in (identical, revision):
        await open_page(page, gateway, other)
        await page.get_by_role("button", name="Approve").click()
        assert (await gateway.decided(other))["response"] == {"actionId": "approve"}


async def test_an_edit_counts_as_sent_though_the_next_page_never_ran_its_script(gateway, page):
    row = await ask_refund(gateway)
    await open_page(page, gateway, row)
    await page.wait_for_selector("html.scripted")
    await page.get_by_text("Edit the values").click()
    await page.get_by_label("Amount").fill("40")
    await page.route("**/inbox.js", lambda route: route.abort())
    await page.get_by_role("button", name="Approve").click()
    await page.wait_for_url(lambda url: url.endswith("sent=answer"))
    await page.unroute("**/inbox.js")

    await open_page(page, gateway, row)

    await page.wait_for_selector("html.scripted")
    await expect(page.locator("#unsent")).to_be_hidden()


async def test_a_form_that_closes_lists_what_was_not_sent(gateway, page):
    row = await ask_form(gateway)
    await open_page(page, gateway, row)
    await page.get_by_label("City").fill("Oslo")
    await page.get_by_label("Business").check()

    await gateway.cancel(row)

    await expect(page.locator("#unsent li")).to_have_text(["City: Oslo", "Cabin: Business"])


async def test_a_review_is_kept_behind_its_button_until_someone_else_decides(gateway, page):
    row = await gateway.approval(actions=[reviewing(2), DENY])
    await open_page(page, gateway, row)
    await page.get_by_role("button", name="Look closer").click()
    await expect(page.get_by_text("2 to go")).to_be_visible()
    await page.get_by_label("Note on item 2").fill("Paid twice")
    await page.get_by_label("Note", exact=True).fill("Half done")

    await page.go_back()
    await expect(page.get_by_label("Note or reply")).to_have_value("Half done")
    await expect(page.locator("#unsent")).to_be_hidden()
    await page.go_forward()
    await expect(page.get_by_label("Note on item 2")).to_have_value("Paid twice")
    await gateway.answer(row, {"actionId": "deny"}, by="bob")

    await expect(page.locator("#unsent li")).to_have_text(["Note on item 2: Paid twice"])
    await expect(page.get_by_label("Your note, which was not sent")).to_have_value("Half done")


async def test_a_note_follows_to_a_review_with_no_script(gateway, new_page):
    row = await gateway.approval(actions=[reviewing(1), DENY])
    page = await new_page(java_script_enabled=False)
    await sign_in(page, gateway)
    await open_page(page, gateway, row)

    await page.get_by_label("Note or reply").fill("Mind the limit")
    await page.get_by_role("button", name="Look closer").click()

    await expect(page.get_by_label("Note", exact=True)).to_have_value("Mind the limit")


async def test_a_browser_that_can_keep_no_more_says_so_and_brings_back_nothing_older(gateway, page):
    await open_page(page, gateway, await gateway.approval())
    note = page.get_by_label("Note")
    await note.fill("Go")
    await page.evaluate("""() => {
      for (let size = 2 ** 23; size >= 1; size /= 2) {
        try { sessionStorage.setItem(size, "x".repeat(size)); } catch {}
      }
    }""")

    await note.fill("Go, but only after 18:00, and not before the backup has finished")

    await expect(page.get_by_text("cannot keep what you enter")).to_be_visible()
    await page.reload()
    await expect(note).to_have_value("")


async def test_a_correction_outlasts_a_live_update_even_with_no_storage(gateway, page):
    await page.add_init_script("Object.defineProperty(window, 'sessionStorage', { value: null })")
    row, approve = await ask_refund(gateway), page.get_by_role("button", name="Approve")
    await open_page(page, gateway, row)
    await page.get_by_text("Edit the values").click()
    await page.get_by_label("Amount").fill("40 EUR")
    await approve.click()
    await expect(page.get_by_text("That is not a number")).to_be_visible()
    await page.wait_for_selector("html.scripted")

    await page.get_by_label("Amount").fill("40")
    await see_a_live_update(page, gateway)
    await approve.click()

    assert (await gateway.decided(row))["response"]["data"]["amount"] == 40


async def test_a_secret_of_several_lines_is_not_pasted_as_one(gateway, page):
    await page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    await open_page(page, gateway, await ask_secret(gateway))
    await page.evaluate("navigator.clipboard.writeText('first\\nsecond')")

    await page.get_by_label("API key").press("Control+v")

    await expect(page.get_by_text("That was not pasted")).to_be_visible()
    await expect(page.get_by_label("API key")).to_have_value("")


async def test_escalating_sends_the_note_and_keeps_an_edit(gateway, page):
    row = await ask_refund(gateway, route="tiers")
    await open_page(page, gateway, row)
    await page.get_by_text("Edit the values").click()
    await page.get_by_label("Amount").fill("40")
    await page.get_by_label("Note").fill("Is 40 fair?")

    async with page.expect_navigation():
        await page.get_by_role("button", name="Escalate").click()

    await expect(page.get_by_label("Amount")).to_have_value("40")
    await expect(page.get_by_label("Note")).to_be_empty()
    await page.get_by_role("button", name="Approve with Amount: 40").click()
    response = (await gateway.decided(row))["response"]
    assert (response["data"]["amount"], response.get("note")) == (40, None)


async def test_a_form_that_is_closed_by_ones_own_reason_lists_what_was_not_sent(gateway, page):
    await open_page(page, gateway, await ask_form(gateway))
    await page.get_by_label("City").fill("Oslo")
    await page.locator("#note").fill("The trip is off")

    await page.get_by_role("button", name="Cancel request").click()

    await expect(page.locator("#unsent")).to_contain_text("not sent: City: Oslo")
    await expect(page.locator("#note")).to_be_hidden()


async def test_a_bulk_approval_that_was_counted_leaves_no_tick_or_note_for_the_next(gateway, page):
    await gateway.approval(approvalsNeeded=2)
    await page.goto(gateway.url)
    tick = page.get_by_role("checkbox", name="Select", exact=True)
    await tick.check()
    await page.locator("#note").fill("Only after 18:00")

    async with page.expect_navigation():
        await page.get_by_role("button", name="Approve").click()

    await expect(page.get_by_text("Your approval was counted")).to_be_visible()
    await expect(tick).not_to_be_checked()
    await expect(page.locator("#note")).to_be_empty()


async def test_what_is_typed_before_the_script_has_loaded_joins_the_draft(gateway, page):
    await open_page(page, gateway, await ask_form(gateway))
    await page.get_by_label("City").fill("Oslo")
    await page.get_by_label("Nights").fill("5")
    may_load = asyncio.Event()

    async def load_late(route):
        await may_load.wait()
        await route.continue_()

    await page.route("**/drafts.js", load_late)
    await page.reload(wait_until="commit")
    await page.get_by_label("City").fill("Rome")
    may_load.set()

    for _ in ("loaded", "reloaded"):
        await expect(page.get_by_label("Nights")).to_have_value("5")
        assert await page.get_by_label("City").input_value() == "Rome"
        await page.reload()


async def test_a_page_that_the_browser_kept_whole_is_read_again(gateway, page):
    await open_page(page, gateway, await ask_refund(gateway))

    # Chromium keeps no page that has a stream open, but other browsers may.
    async with page.expect_navigation():
        await page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', {persisted: true}))")

    assert await page.evaluate("performance.getEntriesByType('navigation')[0].type") == "reload"


async def test_a_live_update_for_ones_own_answer_does_not_pass_it_off_as_unsent(gateway, page):
    row = await gateway.approval(actions=[reviewing(1)])
    await page.goto(gateway.url + page_of(row))
    await page.wait_for_selector("html.scripted")
    await page.get_by_text("Approve", exact=True).click()

    async def answer_after_the_update(route):
        if route.request.method != "POST":
            await route.fallback()
            return
        # The page reads itself again, and only tries that anew if it has not left by then.
        async with page.expect_request(lambda it: it.url.endswith(row["hitlId"])):
            reply = await route.fetch(max_redirects=0)
        async with page.expect_request(lambda it: it.url.endswith(page_of(row))):
            pass
        await route.fulfill(response=reply)

    await page.route(f"**{page_of(row)}", answer_after_the_update)
    await page.get_by_role("button", name="Send decisions").click(no_wait_after=True)

    await expect(page.get_by_text("Approved by ada").first).to_be_visible()
    await page.wait_for_selector("html.scripted")
    await expect(page.locator("#unsent")).to_be_hidden()
