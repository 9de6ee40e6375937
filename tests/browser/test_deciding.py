import pytest
from playwright.async_api import expect

from tests.support.browser import PHONE, sign_in
from tests.support.inbox import login_link

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def open_three(gateway):
    return [
        await gateway.approval("Deploy v2?", producer="deploys"),
        await gateway.approval("Refund 1?", producer="billing"),
        await gateway.approval("Refund 2?", producer="billing"),
    ]


async def outcomes(gateway, rows):
    closed = [(await gateway.decided(row))["outcome"] for row in rows]
    return [(outcome["verdict"], outcome["quote"]) for outcome in closed]


@pytest.mark.parametrize(
    "device", [{}, PHONE, {"java_script_enabled": False}], ids=["desktop", "phone", "no script"]
)
async def test_sign_in_filter_bulk_deny_and_approve(gateway, new_page, device):
    rows = await open_three(gateway)
    page = await new_page(**device)
    await sign_in(page, gateway)

    if device is PHONE:
        await page.get_by_role("button", name="Filter").click()
    await page.get_by_role("link", name="billing 2").click()
    await expect(page.locator("[data-row]")).to_have_text(["Refund 1?", "Refund 2?"])
    for box in await page.get_by_role("checkbox", name="Select", exact=True).all():
        await box.check()
    await page.get_by_label("Note").fill("Not now")
    await page.get_by_role("button", name="Deny").click()
    await expect(page.get_by_text("Denied 2 requests.")).to_be_visible()
    await page.get_by_role("link", name="Clear").click()
    await page.get_by_role("link", name="Deploy v2?").click()
    await page.get_by_label("Note or reply").fill("Go")
    await page.get_by_role("button", name="Approve").click()

    await expect(page.get_by_label("Outcome")).to_contain_text("Approved by ada")
    await expect(page.get_by_label("Your note, which was not sent")).to_be_hidden()
    assert await outcomes(gateway, rows) == [("approved", "Go"), *[("denied", "Not now")] * 2]


async def test_all_of_it_works_by_keyboard_alone(gateway, new_page):
    rows = await open_three(gateway)
    page = await new_page()

    async def press(*keys):
        for key in keys:
            await page.keyboard.press(key)

    async def enter():
        async with page.expect_navigation():
            await press("Enter")

    await page.goto(await login_link(gateway))
    await expect(page.get_by_role("button")).to_be_focused()
    await enter()
    await press("?")
    await expect(page.get_by_role("dialog")).to_be_visible()
    await press("Escape", "/", *"refund")
    await enter()
    await press("j", "x", "j", "x", "c", *"adjx", "Escape", "d")
    await expect(page.get_by_text("2 selected")).to_be_visible()
    await enter()
    await expect(page.locator(":focus")).to_contain_text("Denied 2 requests.")
    await press("Shift+Tab")
    await expect(page.get_by_role("link", name="Clear")).to_be_focused()
    await enter()
    await press("j")
    await enter()
    await press("c", *"Go", "Tab")
    await enter()

    assert await outcomes(gateway, rows) == [("approved", "Go"), *[("denied", "adjx")] * 2]


async def test_no_single_key_decides_not_even_enter_on_a_checkbox(gateway, page):
    row = await gateway.approval()
    await page.get_by_label("Select all").check()

    await page.get_by_label("Select", exact=True).press("Enter")
    await page.keyboard.press("a")
    await expect(page.get_by_role("button", name="Approve")).to_be_focused()
    await page.get_by_role("button", name="Deny").click()

    assert await outcomes(gateway, [row]) == [("denied", None)]


async def test_a_half_answered_form_survives_a_reload(gateway, page):
    options = [{"label": "One"}, {"label": "Two"}]
    questions = [
        {"question": "Pick", "options": options},
        {"question": "Tick", "options": options, "multiSelect": True},
    ]
    row = await gateway.open({"kind": "question", "questions": questions})
    await page.get_by_role("link", name="Pick").click()
    await page.wait_for_selector("html.scripted #answer")
    await page.get_by_role("radio", name="One").check()
    await page.get_by_label("Your own words").first.fill("Neither")
    await page.get_by_role("checkbox", name="Two").check()

    await page.reload()
    await page.get_by_role("button", name="Send answers").click()

    answers = (await gateway.decided(row))["response"]["answers"]
    assert answers == [{"text": "Neither"}, {"selected": ["Two"]}]


async def test_long_text_never_runs_off_a_phones_screen(gateway, new_page):
    long = "W" * 200
    row = await gateway.approval(
        long,
        message=f"```\n{long}\n```\n> > > {long}",
        parseMode="markdown",
        operation=f"ls {' ' * 200}; rm -rf {long}",
        producer=long,
        tags=[long],
        metadata={long: long},
        actions=[{"id": "approve", "label": long}],
    )
    page = await new_page(**PHONE)
    await sign_in(page, gateway)

    for path in (f"/?tag={long}", "/status", f"/requests/{row['hitlId']}"):
        await page.goto(gateway.url + path)
        assert await page.evaluate("document.documentElement.scrollWidth") == 390
    overflowing = "parts => parts.filter(part => part.scrollWidth > part.clientWidth).length"
    assert await page.locator(".asked *").evaluate_all(overflowing) == 0


async def test_a_ticked_row_shows_the_end_of_its_operation_or_says_that_it_cannot(gateway, page):
    await gateway.approval("Say hello?", operation=f"echo {'hello ' * 100}; rm -rf /data")
    await gateway.approval("Say more?", operation="x" * 1500)
    await sign_in(page, gateway)
    operation = page.locator(".row-operation").first
    is_clipped = "code => code.scrollWidth > code.clientWidth"
    assert await operation.evaluate(is_clipped)

    await page.get_by_label("Select all").check()

    assert not await operation.evaluate(is_clipped)
    await expect(operation).to_contain_text("rm -rf /data")
    await expect(page.get_by_text("500 more characters")).to_be_visible()
