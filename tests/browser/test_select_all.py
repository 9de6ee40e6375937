import pytest
from playwright.async_api import expect

from tests.support.browser import PHONE, sign_in
from tests.support.queue import ids, listed

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_it_takes_all_that_matched_and_none_that_came_later(gateway, new_page):
    spared, closed, *_ = [await gateway.approval(f"Ship {n}?") for n in range(5)]
    await gateway.question()
    unrelated = await gateway.approval(by="other")
    page = await new_page(**PHONE)
    await sign_in(page, gateway)
    await page.goto(f"{gateway.url}/?askedBy=key:ci&limit=2")
    await page.wait_for_selector("html.scripted")
    selected = page.locator("#selected")

    await page.get_by_label("Select all").check()
    await expect(selected).to_have_text("2 selected")
    await page.get_by_role("button", name="Select all 6 that match").click()
    await expect(selected).to_have_text("6 selected")
    await expect(page.get_by_role("button", name="Approve")).to_be_disabled()

    later = await gateway.approval()
    await expect(page.get_by_role("button", name="Select all 7 that match")).to_be_visible()
    await page.get_by_label("Select", exact=True).first.uncheck()
    await gateway.cancel(closed)
    await expect(selected).to_have_text("4 selected")
    await page.reload()
    await expect(selected).to_have_text("4 selected")
    await page.get_by_role("button", name="Deny").click()

    report = page.locator(".bulk-report")
    await expect(report).to_have_text(
        "Denied 3 requests. Cancelled 1 request that had no Deny button."
    )
    await expect(page.locator("#bulk-bar")).to_be_hidden()
    assert await listed(gateway, status="pending") == ids([spared, unrelated, later])
