import pytest
from playwright.async_api import expect

from tests.support.browser import PHONE, sign_in
from tests.support.forms import CORRECTED, TRIP_DATA, ask_form, ask_refund

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_a_form_is_filled_in_corrected_and_sent_from_a_phone(gateway, new_page):
    row, page = await ask_form(gateway), await new_page(**PHONE)
    await sign_in(page, gateway)
    await page.goto(f"{gateway.url}/requests/{row['hitlId']}")
    await page.get_by_label("City").fill("Oslo")
    await page.get_by_label("Budget").fill("1,200")
    await page.get_by_label("Starts").fill("2027-04-03")
    for option in ("Business", "Yes", "visa", "hotel"):
        await page.get_by_label(option).check()
    await page.reload()

    await page.get_by_role("button", name="Submit").click()
    await expect(page.get_by_label("Budget")).to_have_accessible_description(
        "1,200 can be read in two ways. Write 1200 or 1.20."
    )
    assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    await page.get_by_label("Budget").fill("1 200,50")
    await page.get_by_role("button", name="Submit").click()

    assert (await gateway.decided(row))["response"] == {"data": TRIP_DATA}
    await expect(page.locator(".values")).to_contain_text("hotel, visa")


async def test_an_open_page_follows_anothers_edit_and_drops_what_was_typed(gateway, page):
    row = await ask_refund(gateway, approvalsNeeded=2)
    await page.goto(f"{gateway.url}/requests/{row['hitlId']}")
    await page.get_by_text("Edit the values").click()
    await page.get_by_label("Reason").fill("Typed over the old values")

    await gateway.answer(row, {"actionId": "approve", "data": CORRECTED}, by="bob")
    await expect(page.locator("ins")).to_have_text("95.5")
    await page.get_by_role("button", name="Approve").click()

    assert (await gateway.decided(row))["response"]["data"] == CORRECTED
