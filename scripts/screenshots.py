"""Make the manual's images from a running gateway: `python -m scripts.screenshots`.

They need the font Inter and an emoji font: on Debian, `fonts-inter` and `fonts-noto-color-emoji`.
"""

import asyncio
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from playwright.async_api import Browser

from gateway.app.demo.page import serve_demo
from tests.support.browser import DESKTOP, PHONE, chromium, sign_in
from tests.support.gateway import Gateway

IMAGES = Path(__file__).parents[1] / "docs" / "images"
HOUR_MS = 3_600_000

DIFF = """\
--- a/deploy/checkout.yaml
+++ b/deploy/checkout.yaml
@@ -8,6 +8,6 @@ spec:
-  replicas: 4
+  replicas: 8
   containers:
-    - image: shop/checkout:2.13.4
+    - image: shop/checkout:2.14.0
"""
RELEASE_NOTES = """\
Staging has run this build for **6 hours** with no errors.

- Retries card payments that time out
- Drops the `legacy_tax` flag, see [the plan](https://example.com/plans/tax)
"""
REGIONS = [
    {"label": "Frankfurt", "description": "Closest to most customers"},
    {"label": "Dublin", "description": "12% cheaper, 18 ms further"},
]


async def fill(gateway: Gateway) -> dict[str, Any]:
    """Open a morning's requests, and return the two that get a picture of their own."""
    planner = await gateway.register("planner", runId="migration-42")
    scout = await gateway.register("capacity-scout", by=planner, task="Size the new replica")
    deploy = await gateway.approval(
        "Deploy checkout 2.14.0 to production?",
        message=RELEASE_NOTES,
        parseMode="markdown",
        operation=DIFF,
        risk="dangerous",
        producer="deploys",
        tags=["production"],
        runId="build-8812",
        expiresInMs=2 * HOUR_MS,
        consequence="The release waits until tomorrow.",
        metadata={"commit": "4f2c9e1", "tests": "1,204 passed"},
        links=[{"type": "pr", "id": "512", "url": "https://example.com/pulls/512"}],
    )
    await gateway.approval(
        "Refund order 1187 in full?",
        operation="refund --order 1187 --amount 249.00 EUR",
        producer="billing",
        tags=["refund"],
    )
    asked = {"question": "Where should the new read replica go?", "options": REGIONS}
    question = await gateway.open({"kind": "question", "questions": [asked]}, by=scout)
    await gateway.approval(
        "Drop the table orders_2019?",
        operation="DROP TABLE orders_2019;",
        risk="restricted",
        agentId=planner["agentId"],
    )
    await gateway.approval(
        "Send the March newsletter to 12,480 readers?",
        producer="marketing",
        tags=["email"],
        expiresInMs=20 * HOUR_MS,
    )
    await gateway.approval("Refund order 1190 in part?", producer="billing", tags=["refund"])
    await gateway.question("Which tone for the outage notice?", ["Brief", "Detailed"])
    return {"deploy": deploy, "question": question}


async def shoot(browser: Browser, gateway: Gateway, name: str, path: str, **device: Any) -> None:
    async with await browser.new_context(device_scale_factor=2, **device) as context:
        page = await context.new_page()
        await sign_in(page, gateway, "owner")
        await page.goto(gateway.url + path)
        await page.screenshot(path=IMAGES / f"{name}.png")


async def shoot_demo(browser: Browser) -> None:
    """Two refusals in, with the owner about to approve."""
    size = {"viewport": {"width": 1240, "height": 880}, "reduced_motion": "reduce"}
    async with serve_demo() as url, await browser.new_context(**size) as context:
        page = await context.new_page()
        await page.goto(url)
        for step in ("stranger", "colleague"):
            await page.click(f"#step-{step} button")
            await page.wait_for_selector(f"#step-{step}.done")
        await page.click("#player-Ada")
        await page.wait_for_selector("#telegram .cue")
        await page.screenshot(path=IMAGES / "demo.png")


async def main(folder: Path) -> None:
    gateway = Gateway(folder)
    gateway.config["people"] = [{"name": "owner", "owner": True}]
    gateway.config["keys"] = [key for key in gateway.config["keys"] if "person" not in key]
    try:
        rows = await fill(await gateway.start())
        pages = {name: f"/requests/{row['hitlId']}" for name, row in rows.items()}
        tall = {"viewport": {"width": 1280, "height": 860}, "color_scheme": "dark"}
        async with chromium() as browser:
            await shoot(browser, gateway, "queue", "/", **DESKTOP)
            await shoot(browser, gateway, "request", pages["deploy"], **tall)
            await shoot(browser, gateway, "phone-queue", "/", color_scheme="dark", **PHONE)
            await shoot(browser, gateway, "phone-question", pages["question"], **PHONE)
            await shoot_demo(browser)
    finally:
        await gateway.close()


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        os.environ["XDG_STATE_HOME"] = temporary  # leave the user's own gateway findable
        asyncio.run(main(Path(temporary)))
