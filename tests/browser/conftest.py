"""These tests share one browser, and so one event loop."""

import pytest_asyncio
from playwright.async_api import expect

from tests.support.browser import DESKTOP, chromium, sign_in
from tests.support.gateway import Gateway
from tests.support.waiting import PATIENCE

expect.set_options(timeout=PATIENCE * 1000)


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def browser():
    async with chromium() as browser:
        yield browser


@pytest_asyncio.fixture(loop_scope="session")
async def gateway(tmp_path):
    gateway = Gateway(tmp_path / "gateway")
    yield await gateway.start()
    await gateway.close()


@pytest_asyncio.fixture(loop_scope="session")
async def new_page(browser, gateway):
    """Makes signed-out pages. Any error in their console, a CSP violation too, fails the test."""
    contexts, errors = [], []

    def note(message):
        is_an_outage = "net::ERR_" in message.text  # from a test that stops the gateway
        is_a_form_with_errors = "status of 422" in message.text
        if message.type == "error" and not (is_an_outage or is_a_form_with_errors):
            errors.append(message.text)

    async def make(**options):
        contexts.append(context := await browser.new_context(**(DESKTOP | options)))
        context.on("console", note)
        context.on("weberror", lambda failure: errors.append(failure.error.stack))
        return await context.new_page()

    yield make
    for context in contexts:
        await context.close()
    assert errors == []


@pytest_asyncio.fixture(loop_scope="session")
async def page(new_page, gateway):
    """The inbox, with ada signed in."""
    page = await new_page()
    await sign_in(page, gateway)
    return page
