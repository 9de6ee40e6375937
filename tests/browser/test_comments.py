"""Talking about a request on its page."""

import pytest
from playwright.async_api import expect

from tests.support.browser import PHONE, sign_in

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_a_question_is_answered_live_and_nothing_typed_is_lost(new_page, gateway):
    page = await new_page(**PHONE)
    await sign_in(page, gateway)
    row = await gateway.approval(answersQuestions=True, parseMode="markdown", reason="Login fails.")
    await page.goto(f"{gateway.url}/requests/{row['hitlId']}")
    comments, box = page.get_by_role("list", name="Comments"), page.get_by_label("Your question")

    await page.get_by_label("Note").fill("Only after 18:00")
    await page.get_by_text("Ask or comment").click()
    await box.fill("Why now?")
    await page.get_by_role("button", name="Ask the asker").click()
    await expect(comments).to_contain_text("Waiting for the asker")
    await expect(comments).to_be_in_viewport()
    await expect(page.get_by_label("Note")).to_have_value("Only after 18:00")
    await expect(box).to_have_value("")

    await page.get_by_text("Ask or comment").click()
    await box.fill("Half a thought")
    await gateway.comment(row, "It is **urgent**.", by="ci")
    await expect(comments.get_by_text("urgent", exact=True)).to_be_visible()
    await expect(comments).not_to_contain_text("Waiting for the asker")
    await expect(box).to_have_value("Half a thought")
    await gateway.comment(row, "And the migration? " + "x" * 90, by="bob")
    await expect(comments).to_contain_text("migration")

    await page.get_by_role("button", name="Approve").click()
    await expect(page.locator("#unsent")).to_contain_text("Half a thought")
    closed = await gateway.read(row)
    assert closed["response"] == {"actionId": "approve", "note": "Only after 18:00"}
