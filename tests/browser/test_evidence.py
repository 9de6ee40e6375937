"""A long plan and its files are read on a phone, with the buttons in reach."""

import pytest
from playwright.async_api import expect

from tests.support.attachments import png, uploaded
from tests.support.browser import PHONE, see_a_live_update, sign_in

pytestmark = pytest.mark.asyncio(loop_scope="session")

PLAN = "".join(f"+ resource.web[{number}]\n" for number in range(900)) + "Plan: 900 to add."
LINK = {"type": "pr", "id": "412", "url": "https://git.example@other.example/" + "pulls" * 20}
DIFF = b"--- a/app\n+++ b/app\n@@ -1 +1 @@\n-old\n+<b>new</b>\n"


async def test_on_a_phone_a_long_plan_is_folded_and_its_files_are_shown(gateway, new_page):
    page = await new_page(**PHONE)
    await sign_in(page, gateway)
    image = await uploaded(gateway, png(1600, 900), "shot.png")
    diff = await uploaded(gateway, DIFF, "change" * 20 + ".diff")
    row = await gateway.approval(operation=PLAN, attachments=[image, diff], links=[LINK])
    await page.goto(f"{gateway.url}/requests/{row['hitlId']}")

    async def screens_down_to_the_buttons():
        top = "buttons => (buttons.getBoundingClientRect().top + scrollY) / innerHeight"
        return await page.locator("#buttons").evaluate(top)

    await expect(page.get_by_text("Plan: 900 to add.")).to_be_visible()
    await expect(page.get_by_text("web[450]")).to_be_hidden()
    await expect(page.locator("#card #links a")).to_contain_text("https://other.example/pulls")
    assert await screens_down_to_the_buttons() < 3

    await page.get_by_text("Show the 875 lines in between").click()
    await page.get_by_text("web[450]").scroll_into_view_if_needed()
    await see_a_live_update(page, gateway)
    await expect(page.get_by_text("web[450]")).to_be_in_viewport()
    assert await screens_down_to_the_buttons() < 3

    await page.get_by_alt_text("shot.png").scroll_into_view_if_needed()
    await expect(page.get_by_alt_text("shot.png")).to_have_js_property("naturalWidth", 1600)
    assert await page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]

    await page.get_by_role("link", name="Read change").click()
    await expect(page.locator("#file .added")).to_have_text("+<b>new</b>")
    await page.get_by_role("link", name="Back to the request").click()
    await page.get_by_role("button", name="Approve").click()
    assert (await gateway.decided(row))["approved"]
