import pytest
from playwright.async_api import expect

from tests.support.secrets import ACCOUNT, SECRET, ask_secret, fetch

pytestmark = pytest.mark.asyncio(loop_scope="session")

KEPT_BY_THE_BROWSER = "JSON.stringify([sessionStorage, localStorage, document.cookie, location])"


async def test_a_secret_is_masked_and_the_browser_keeps_none_of_it(gateway, page):
    row = await ask_secret(gateway)
    await page.goto(f"{gateway.url}/requests/{row['hitlId']}")
    account, key = page.get_by_label("Account"), page.get_by_label("API key")

    await key.fill(SECRET)
    await account.fill(ACCOUNT)

    await expect(key).to_have_attribute("type", "password")
    kept = await page.evaluate(KEPT_BY_THE_BROWSER)
    assert ACCOUNT in kept
    assert SECRET not in kept
    await page.reload()
    await expect(account).to_have_value(ACCOUNT)
    await expect(key).to_have_value("")

    await key.fill(SECRET)
    await account.focus()
    await gateway.approval()  # the page refreshes itself, which must not empty the field
    await expect(page.get_by_role("link", name="Next open request")).to_be_visible()
    await page.get_by_role("button", name="Submit").click()

    await expect(page.get_by_text("provided")).to_be_visible()
    assert SECRET not in await page.content() + await page.evaluate(KEPT_BY_THE_BROWSER)
    ref = (await gateway.read(row))["response"]["data"]["key"]["secretRef"]
    assert (await fetch(gateway, ref)).json() == {"value": SECRET}
