import pytest
from playwright.async_api import expect

from tests.support.browser import see_a_live_update

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_what_was_typed_outlasts_a_mistake_and_only_what_was_sent_is_forgotten(page, gateway):
    row = await gateway.approval()
    await page.goto(f"{gateway.url}/requests/{row['hitlId']}")
    note, to, why = map(page.get_by_label, ("Note", "Hand it to", "Why"))
    reassign = page.get_by_role("button", name="Reassign", exact=True)

    await note.fill("For later")
    await page.get_by_text("Reassign…").click()
    await to.fill("bob, cleo")
    await why.fill("Bob wrote it")
    await see_a_live_update(page, gateway)
    await page.reload()
    await reassign.click()
    await expect(page.get_by_role("alert")).to_contain_text("cleo is not an owner")
    await to.fill("bob, ada")
    await reassign.click()

    await expect(page.locator("#moved")).to_have_text(
        "↪️ ada reassigned this to bob and ada: Bob wrote it"
    )
    await expect(note).to_have_value("For later")
    await expect(to).to_have_value("")
    await expect(page.locator("#unsent")).to_be_hidden()
