"""On a small screen, whatever a person must see next is in view."""

import pytest
import pytest_asyncio
from playwright.async_api import expect

from tests.support.browser import PHONE, see_a_live_update, sign_in
from tests.support.forms import ask_form, ask_refund, schema_with
from tests.support.widgets import DENY, page_of, reviewing

pytestmark = pytest.mark.asyncio(loop_scope="session")

LONG_MESSAGE = "A line of the plan.\n" * 25
SMALL = {**PHONE, "viewport": {"width": 320, "height": 560}}
IS_UNCOVERED = """(element) => {
  const { x, y, width, height } = element.getClientRects()[0];
  return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""


@pytest_asyncio.fixture(loop_scope="session")
async def page(new_page, gateway):
    page = await new_page(**SMALL)
    await sign_in(page, gateway)
    return page


async def open_page(page, gateway, row):
    await page.goto(f"{gateway.url}/requests/{row['hitlId']}")


async def press(page, label):
    async with page.expect_navigation():
        await page.get_by_role("button", name=label).click()


async def see(*locators):
    """Each is on the screen, and not behind the top bar or anything else."""
    for locator in locators:
        await expect(locator).to_be_in_viewport(ratio=0.99)
        assert await locator.evaluate(IS_UNCOVERED), locator


async def test_a_form_says_its_limits_and_goes_to_its_first_error(gateway, page):
    schema = schema_with(
        name={"type": "string", "maxLength": 10},
        ticket={"type": "string", "pattern": r"^[A-Z]{3}-\d{4}$"},
        seats={"type": "integer", "minimum": 1, "maximum": 9},
    )
    row = await ask_form(gateway, schema, message=LONG_MESSAGE)
    await open_page(page, gateway, row)
    name, ticket, seats = map(page.get_by_label, ("Name", "Ticket", "Seats"))
    await expect(seats).to_have_accessible_description("A whole number, from 1 to 9.")
    await name.fill("Ada Lovelace")
    await see(page.get_by_text("12 of 10 characters: 2 too many"))
    await name.fill("Ada")
    await ticket.fill("12")
    await seats.fill("half")
    await seats.press("Enter")  # which sends no form of several fields

    await press(page, "Submit")

    await expect(ticket).to_be_focused()
    advice = page.get_by_text("Write it like “ABC-1234”")
    await see(page.locator("[for=f1]"), ticket, advice)
    await see_a_live_update(page, gateway)
    await see(ticket, advice)
    await press(page, "Cancel request")
    assert (await gateway.read(row))["requestStatus"] == "cancelled"


async def test_a_failed_answer_goes_to_its_question_item_or_note(gateway, page):
    options = [{"label": f"Choice {number}"} for number in range(8)]
    questions = [{"question": it, "options": options} for it in ("Which?", "Where?", "When?")]
    await open_page(page, gateway, await gateway.open({"kind": "question", "questions": questions}))
    await page.get_by_label("Choice 0").first.check()
    await press(page, "Send answers")
    await see(page.get_by_text("Where?"), page.get_by_text("Question 2 has no answer yet."))

    await page.goto(gateway.url + page_of(await gateway.approval(actions=[reviewing(12), DENY])))
    await page.keyboard.type("j" + "a" * 6)
    await press(page, "Send decisions")
    await see(page.locator("#item7-title"), page.get_by_text("Item 7 is not decided yet."))

    await open_page(page, gateway, await gateway.approval(message=LONG_MESSAGE))
    await page.locator("#note").fill("word " * 2001)
    await expect(page.locator("#note-count")).to_contain_text("5 too many")
    await press(page, "Approve")
    await see(page.locator("#note"), page.get_by_text("Your note has 10,005 characters"))


async def test_with_no_script_a_failed_submit_goes_to_the_error_too(gateway, new_page):
    page = await new_page(**SMALL, java_script_enabled=False)
    await sign_in(page, gateway)
    await open_page(page, gateway, await ask_form(gateway, message=LONG_MESSAGE))

    await press(page, "Submit")

    await see(page.locator("#f0-errors"), page.get_by_label("City"))


async def test_enter_submits_a_form_of_one_field_and_never_approves(gateway, page):
    schema = schema_with(amount={"type": "number"})
    edit = await ask_refund(gateway, editable={"values": {"amount": 120}, "schema": schema})
    await open_page(page, gateway, edit)
    await page.get_by_text("Edit the values").click()
    await page.get_by_label("Amount").press("Enter")
    await press(page, "Deny")
    assert (await gateway.read(edit))["outcome"]["verdict"] == "denied"

    row = await ask_form(gateway, schema)
    await open_page(page, gateway, row)
    await page.get_by_text("Reassign…").click()
    await page.get_by_label("Hand it to").press("Enter")
    await page.get_by_label("Amount").fill("40")
    await page.get_by_label("Amount").press("Enter")
    assert (await gateway.decided(row))["response"] == {"data": {"amount": 40}}


async def test_a_revision_is_announced_where_the_buttons_were(gateway, page):
    first = await gateway.approval(message=LONG_MESSAGE * 2)
    await open_page(page, gateway, first)
    await page.get_by_role("button", name="Approve").evaluate("(it) => it.scrollIntoView()")

    newer = await gateway.approval(supersedes=first["hitlId"])

    link = page.get_by_role("link", name="Open the newer version")
    for _ in ("live", "opened anew"):
        await see(page.get_by_text("A newer version has replaced this"), link)
        await open_page(page, gateway, first)
    await link.click()
    await page.wait_for_url(f"**/{newer['hitlId']}")


async def test_after_approving_the_button_is_back_only_for_an_edit(gateway, page):
    row = await ask_refund(gateway, approvalsNeeded=2, message=LONG_MESSAGE)
    await open_page(page, gateway, row)

    await press(page, "Approve")

    await see(page.get_by_text("You have approved"))
    await expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    await page.get_by_text("Edit the values").click()
    await page.get_by_label("Amount").fill("40")
    await press(page, "Approve with Amount: 40")
    await expect(page.get_by_text("Edited by ada").first).to_be_visible()


async def test_the_top_bar_fits_at_320_px_and_with_big_text(gateway, page):
    row = await ask_form(gateway)
    devtools = await page.context.new_cdp_session(page)
    links = page.locator(".top-bar :is(a, button)").filter(visible=True)

    for width, text in ((320, 16), (320, 32), (800, 32)):
        await page.set_viewport_size({"width": width, "height": 560})
        await devtools.send("Page.setFontSizes", {"fontSizes": {"standard": text}})
        for path in ("/", "/settings", "/status", f"/requests/{row['hitlId']}"):
            await page.goto(gateway.url + path)
            assert await page.evaluate("document.documentElement.scrollWidth") == width, path
        await see(*await links.all())
        if text == 16:
            assert (await page.locator(".top-bar").bounding_box())["height"] == 52
