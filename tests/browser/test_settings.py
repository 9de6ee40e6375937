"""The settings page, on a phone."""

from datetime import timedelta

import pytest
from playwright.async_api import expect

from gateway.model import clock
from tests.support.away import away_until
from tests.support.browser import PHONE, sign_in

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_a_person_goes_away_and_comes_back(gateway, new_page):
    page = await new_page(**PHONE)
    await sign_in(page, gateway)
    await page.goto(f"{gateway.url}/settings")
    day = (clock.now() + timedelta(days=7)).date()

    await page.get_by_label("Away until").fill(str(day))
    await page.reload()
    await expect(page.get_by_label("Away until")).to_have_value(str(day))
    await page.get_by_role("button", name="Save").click()

    await expect(page.get_by_text("You are away until")).to_be_visible()
    assert await away_until(gateway, "ada") == f"{day}T00:00:00.000Z"

    await page.get_by_role("button", name="I am back").click()

    await expect(page.get_by_label("Away until")).to_have_value("")
    assert await away_until(gateway, "ada") is None
