from urllib.parse import urljoin

import httpx
import pytest
from playwright.async_api import expect

from gateway.app.demo.page import serve_demo
from tests.support.browser import DESKTOP, PHONE, chromium
from tests.support.waiting import PATIENCE, until

MARKUP = '<img src=x onerror="document.title=1"> & <b>Dublin</b>'


@pytest.fixture
async def url():
    async with serve_demo() as address:
        yield address


async def sees(page, selector, text=""):
    await expect(page.locator(selector, has_text=text).first).to_be_visible(timeout=PATIENCE * 1000)


async def press(page, chat, label, by):
    await page.click(f"#player-{by}")
    await page.click(f"#{chat} .keys button:has-text('{label}')")


async def test_a_visitor_strays_from_the_story_and_still_finishes_it(url):
    async with chromium() as browser:
        page = await browser.new_page(reduced_motion="reduce", **DESKTOP)
        complaints, fetched = [], []
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("request", lambda request: fetched.append(request.url))
        await page.goto(url)

        await page.press("#telegram .cue", "Enter")
        await sees(page, "#telegram .private", "Only an owner can decide this.")
        await press(page, "slack", "Reply", by="Ada")
        await page.press("#dialog-text", "Escape")
        await page.wait_for_selector("#dialog", state="detached")
        await sees(page, "[placeholder='Reply as Ada'][aria-label='Reply as Ada']")
        await press(page, "slack", "Reply", by="Ada")
        await page.fill("#dialog-text", MARKUP)
        await page.keyboard.press("Enter")
        await sees(page, "#telegram .quote", MARKUP)
        await sees(page, "#slack .post", "Replied to by Ada")
        await sees(page, "#deploy-script", "not approved, so it stops")
        await page.click("#step-colleague button:has-text('ask again')")
        await press(page, "slack", "Approve", by="Cleo")
        await sees(page, "#slack .private", "Only Cleo sees this")
        await press(page, "telegram", "Deny", by="Ada")
        await sees(page, "#slack .post", "Denied by Ada")
        await page.click("#step-owner button:has-text('ask again')")
        await press(page, "slack", "Approve", by="Ada")
        await sees(page, "#step-owner.done")
        await sees(page, "#slack .post", "Rolling out checkout")
        assert await page.locator(".keys").count() == 0

        await page.set_viewport_size(PHONE["viewport"])
        await page.click("#step-held button")
        await sees(page, "#sub-agent", "held for its parent")
        assert "Which region" not in await page.inner_text("#slack")
        await page.click("#step-released button")
        await page.click("#player-Cleo")
        await page.fill("#slack .reply.cue [name=text]", MARKUP)
        await page.keyboard.press("Enter")
        await page.click("#step-gated button")
        await sees(page, "#gated-agent", "nothing has run yet")
        await press(page, "telegram", "Deny", by="Ada")
        await sees(page, "#gated-agent", "The tool was not called")
        await page.click("#step-paid button:has-text('ask again')")
        await page.click("#slack .keys .cue")
        await sees(page, "#gated-agent", "Refunded 40 EUR")
        await page.click("#step-receipt button")
        await sees(page, "#gated-agent", "Genuine: Ada approved")
        await sees(page, "#finale", "sayso serve")
        await sees(page, "#sub-agent", f"answered by Cleo: {MARKUP}")
        assert await page.locator("main b, main [onerror]").count() == 0
        assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth")

        await page.click("text=Run again, with files")
        for chat in ("#telegram", "#slack"):
            await sees(page, f"{chat} .file", "release.diff")
            await page.locator(f"{chat} .file img").evaluate("image => image.decode()")

        async with page.expect_popup() as opening:
            await page.click("text=Open the real inbox")
        await (await opening.value).wait_for_selector(".person:has-text('Ada')", state="attached")

        await page.click("text=Start again")
        await sees(page, "#telegram .cue", "Approve")
        assert await page.locator(".post").count() == 2
        assert complaints == []
        assert all(address.startswith(url) for address in fetched)


async def test_another_web_page_can_neither_read_nor_drive_the_demo(url):
    origin = urljoin(url, "/").rstrip("/")
    move = {"do": "step", "step": "stranger", "player": "Sam"}
    async with httpx.AsyncClient(base_url=url, trust_env=False, verify=False) as http:

        async def is_done(step):
            return f'id="step-{step}" class="done' in (await http.get("scene")).text

        await until(lambda: is_done("asked"), "the first card")
        refused = [
            await http.get(f"{origin}/"),
            await http.post(f"{origin}/guess/moves", json=move, headers={"Origin": origin}),
            await http.post("moves", json=move),
            await http.post("moves", json=move, headers={"Origin": "http://127.0.0.1:1"}),
            await http.get("scene", headers={"Host": "rebound.example"}),
            await http.get("inbox", headers={"Sec-Fetch-Site": "same-site"}),
        ]

        assert {reply.status_code for reply in refused} == {403}
        assert "frame-ancestors 'none'" in (await http.get("")).headers["content-security-policy"]
        assert not await is_done("stranger")
        assert (await http.post("moves", json=[], headers={"Origin": origin})).status_code == 422
        await http.post("moves", json=move, headers={"Origin": origin})
        await until(lambda: is_done("stranger"), "the page's own move")
