import pytest
from playwright.async_api import expect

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
