import re

import pytest
from playwright.async_api import expect

from tests.support.allowances import passed_by, refund
from tests.support.browser import PHONE, sign_in
from tests.support.grants import THREE, ask, ok

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_an_unticked_capability_stays_so_through_a_live_update_and_a_refresh(gateway, page):
    row = await ok(ask(gateway, THREE), 201)
    await page.goto(f"{gateway.url}/requests/{row['hitlId']}")
    box = page.get_by_role("checkbox", name="files:delete")
    await box.uncheck()
    await page.get_by_role("radio", name="1 hour").check()

    await gateway.approval("Another")
    await expect(page.get_by_role("link", name="Next open request")).to_be_visible()
    await expect(box).not_to_be_checked()
    await page.reload()
    await expect(box).not_to_be_checked()
    await page.get_by_role("button", name="Approve").click()

    granted = (await gateway.decided(row))["outcome"]["granted"]
    assert granted == {"capabilities": THREE[:2], "lifeHours": 1}


async def test_an_owner_gives_an_allowance_on_a_phone_and_sees_what_is_left(gateway, new_page):
    page = await new_page(**PHONE)
    await sign_in(page, gateway)
    await page.goto(f"{gateway.url}/status")
    await page.get_by_role("link", name="Give an allowance").click()
    await page.get_by_label("Who asks").fill("key:ci")
    await page.get_by_label("Condition").fill('call.nam == "<b>"')
    await page.get_by_label("Hours until it ends").fill("24")
    await page.get_by_role("textbox", name=re.compile("^Budget")).fill("1 500,50")
    await page.get_by_label("Period of the budget").fill("1d")
    give = page.get_by_role("button", name="Give the allowance")
    await give.click()
    await expect(page.get_by_text("A budget needs both")).to_be_visible()
    await page.get_by_label("What the budget adds up").fill("call.arguments.eur")
    await give.click()
    await expect(page.get_by_text("This has a mistake at line 1")).to_be_visible()
    await page.get_by_label("Condition").fill('call.name != "<b>"')
    await give.click()
    await expect(page.get_by_text("The allowance is given")).to_be_visible()

    assert passed_by(await refund(gateway, 500.25))

    grants = page.locator("#grants")
    await expect(grants).to_contain_text('Passes when call.name != "<b>"')
    await expect(grants).to_contain_text("1,000.25 of 1,500.5 left per 1 day")
    await page.get_by_role("button", name="Revoke").click()
    await expect(grants).to_contain_text("No grant stands")
    assert not passed_by(await refund(gateway, 1))
