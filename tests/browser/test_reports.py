import pytest
from playwright.async_api import expect

from tests.support.allowances import passed_by
from tests.support.browser import PHONE, sign_in
from tests.support.reports import approve_often

pytestmark = pytest.mark.asyncio(loop_scope="session")

CALL = {"name": "<b>restart</b>" + "x" * 100}


async def test_an_owner_goes_from_the_report_to_an_allowance_on_a_phone(gateway, new_page):
    await approve_often(gateway, call=CALL)
    page = await new_page(**PHONE)
    await sign_in(page, gateway)
    await page.goto(f"{gateway.url}/status")
    await expect(page.locator("#report-key-ci")).to_contain_text("10 approved")
    await page.get_by_role("link", name="By person").click()
    await page.get_by_role("link", name="7 days").click()

    await gateway.approval()

    bob = page.locator("#report-person-bob")
    await expect(bob).to_contain_text("1 pending")
    await expect(page.get_by_role("link", name="7 days")).to_have_attribute("aria-current", "true")
    await expect(bob.locator("rect.left_to_others")).to_have_attribute("width", "90.91%")
    assert await page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]

    await page.get_by_role("link", name="Allow…").click()
    await expect(page.get_by_label("Condition")).to_have_value(f'call.name == "{CALL["name"]}"')
    await page.get_by_label("Hours until it ends").fill("24")
    await page.get_by_role("button", name="Give the allowance").click()

    await expect(page.get_by_text("The allowance is given")).to_be_visible()
    await expect(page.locator("#always-approved")).to_have_count(0)
    assert passed_by(await gateway.approval(call=CALL))
