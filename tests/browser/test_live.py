import pytest
from playwright.async_api import expect

from tests.support.away import come_back, go_away
from tests.support.browser import PHONE, sign_in
from tests.support.teams import add_finance, set_finance

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_requests_come_and_go_while_a_note_ticks_and_focus_stay(gateway, page):
    rows, note = page.locator("[data-row]"), page.get_by_label("Note")
    first = await gateway.approval("First")
    await gateway.approval("Second")
    await expect(rows).to_have_text(["First", "Second"])
    await page.get_by_label("Select all").check()
    await note.press_sequentially("Half a note")
    await page.keyboard.press("Shift+ArrowLeft")

    await gateway.approval("Third")
    await expect(page.locator("#announcer")).to_have_text("New request: Third")
    await gateway.cancel(first)
    await expect(rows).to_have_text(["Second", "Third"])
    await page.keyboard.type("ion")

    await expect(note).to_have_value("Half a notion")
    await expect(page).to_have_title("(2) Inbox · Sayso")
    await page.reload()
    await expect(note).to_have_value("Half a notion")
    boxes = await page.get_by_label("Select", exact=True).all()
    assert [await box.is_checked() for box in boxes] == [True, False]


async def test_focus_moves_to_the_next_row_when_its_own_closes(gateway, page):
    rows = [await gateway.approval(title) for title in ("First", "Second", "Third")]
    await expect(page.locator("[data-row]")).to_have_count(3)
    await page.get_by_role("link", name="Second").focus()

    await gateway.cancel(rows[1])

    await expect(page.get_by_role("link", name="Third")).to_be_focused()


async def test_a_request_closes_on_its_page_and_the_half_typed_note_stays(gateway, page):
    row = await gateway.approval(message="Read me")
    await page.goto(f"{gateway.url}/requests/{row['hitlId']}")
    await page.get_by_text("Read me").select_text()
    await gateway.approval("Another")
    await expect(page.get_by_role("link", name="Next open request")).to_be_visible()
    assert await page.evaluate("getSelection().toString().trim()") == "Read me"
    await page.get_by_label("Note or reply").press_sequentially("Wait, I")

    await gateway.approve(row, by="bob")

    await expect(page.get_by_label("Outcome")).to_contain_text("Approved by bob")
    await expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    unsent = page.get_by_label("Your note, which was not sent")
    await expect(unsent).to_be_focused()
    await page.reload()
    await expect(unsent).to_be_visible()
    await expect(unsent).to_have_value("Wait, I")


async def test_the_page_rides_out_a_restart(gateway, page):
    await gateway.stop()
    await expect(page.get_by_text("Reconnecting")).to_be_visible()

    await gateway.start()
    await gateway.approval("After the restart")

    await expect(page.locator("[data-row]")).to_have_text(["After the restart"])
    await expect(page.get_by_text("Reconnecting")).to_be_hidden()


async def test_signing_out_in_one_tab_clears_another(gateway, page):
    other = await page.context.new_page()
    await other.goto(gateway.url)

    await other.get_by_role("button", name="Sign out").click()
    await expect(other.get_by_role("heading", name="Sign in to Sayso")).to_be_visible()
    await gateway.approval()

    await expect(page.get_by_role("heading", name="Sign in to Sayso")).to_be_visible()


async def test_an_open_page_follows_the_claim(gateway, page):
    row = await gateway.approved(willClaim=True)
    await page.goto(f"{gateway.url}/requests/{row['hitlId']}")
    await expect(page.locator("#follow-up")).to_contain_text("Not claimed yet")

    await gateway.claim(row)

    await expect(page.locator("#follow-up")).to_contain_text("No result yet")


async def test_an_approvers_list_follows_absences_and_membership(gateway, new_page):
    add_finance(gateway, "bob", "cleo")
    gateway.config["people"][2]["backup"] = "dan"
    await gateway.reload()
    await gateway.approval("Refund?")
    page = await new_page(**PHONE)
    async with page.expect_response(lambda response: "/live?" in response.url):
        await sign_in(page, gateway, "dan")
    rows = page.locator("[data-row]")

    await go_away(gateway, "cleo")
    await expect(rows).to_have_text(["Refund?"])
    await come_back(gateway, "cleo")
    await expect(rows).to_have_count(0)

    set_finance(gateway, "bob", "cleo", "dan")
    await gateway.reload()
    await expect(rows).to_have_text(["Refund?"])
