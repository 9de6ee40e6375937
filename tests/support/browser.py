"""A real Chromium that talks to nothing but the gateway."""

import asyncio
import shutil
from contextlib import asynccontextmanager

from playwright.async_api import async_playwright

from tests.support.inbox import login_link
from tests.support.programs import missing
from tests.support.waiting import PATIENCE

DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 800}, "is_mobile": True, "has_touch": True}

# The headless shell draws pages with the same engine, and with no window it does half the work.
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")
_NO_GPU = ["--disable-gpu", "--disable-software-rasterizer"]
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@asynccontextmanager
async def chromium():
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if program is None:
        missing("Chromium", "chromium-headless-shell")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program, args=_OFFLINE + _NO_GPU)
        yield browser
        await browser.close()


async def sign_in(page, gateway, person="ada"):
    await page.goto(await login_link(gateway, person))
    await page.get_by_role("button", name=f"Sign in as {person}").click()
    await page.wait_for_url(f"{gateway.url}/")


async def see_a_live_update(page, gateway):
    """Another request arrives, and the page merges in its fresh copy."""
    await page.evaluate("""() => {
      window.refreshed = new Promise((done) => document.addEventListener("refreshed", done));
    }""")
    await gateway.question("Something else?")
    await asyncio.wait_for(page.evaluate("window.refreshed"), PATIENCE)
