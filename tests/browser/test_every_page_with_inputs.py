"""What is on the screen is what the asker gets, whatever happens between typing and sending."""

import re
from dataclasses import dataclass

import pytest
import pytest_asyncio
from playwright.async_api import Page, expect

from gateway.core.kinds import KINDS
from gateway.infra.forms.fields import FieldType
from gateway.infra.forms.schemas import load_schema
from tests.support.browser import see_a_live_update
from tests.support.gateway import Gateway
from tests.support.manual import ROOT
from tests.support.pages import CASES, ECHO, EVERY_FIELD, Case
from tests.support.secrets import SECRET, fetch

pytestmark = pytest.mark.asyncio(loop_scope="session")

# "error" sends a mistake, which "correct" puts right. Each of the others comes before a mistake,
# while it stands, and after its correction, and each is the last step of one order.
ORDERS = [
    ["error", "back", "correct", "reload", "update"],
    ["update", "back", "error", "reload", "correct", "update", "back"],
    ["reload", "error", "update", "correct", "reload"],
]
ON_THE_SCREEN = """() => [...document.querySelectorAll("input, textarea, select")]
  .filter((field) => field.checkVisibility() && field.type !== "password")
  .filter((field) => field.checked || !["checkbox", "radio"].includes(field.type))
  .filter((field) => field.id !== "select-all") // it only sums up the rows, and new ones arrive
  .map((field) => `${field.name}: ${field.value}`)"""
KEPT_BY_THE_BROWSER = "JSON.stringify([sessionStorage, localStorage, document.cookie, location])"


@pytest_asyncio.fixture(loop_scope="session")
async def gateway(tmp_path):
    gateway = Gateway(tmp_path / "gateway")
    gateway.write("widgets/echo.html", ECHO)
    yield await gateway.start()
    await gateway.close()


@dataclass
class Person:
    page: Page
    gateway: Gateway
    case: Case

    async def begin(self, row):
        case, page = self.case, self.page
        is_bulk = case is CASES["bulk"]
        path = "/?sort=newest" if is_bulk else f"/requests/{row['hitlId']}"
        await page.goto(self.gateway.url + path)
        await self._loaded()
        if case.opens:
            # Typed on the request's page, so it must follow to a widget's.
            await self.enter(case.note)
            await page.get_by_text(case.opens).click()
            await self._loaded()
            await self.enter(case.enters)
        else:
            await self.enter({**case.enters, **case.note})

    async def enter(self, entries):
        for label, entry in entries.items():
            field = await self._field(label)
            if isinstance(entry, bool):
                await field.set_checked(entry, force=True)
            elif await field.evaluate("(field) => field.localName") == "select":
                await field.select_option(label=entry)
            else:
                await field.fill(entry)
            if label == "Percent":
                proposal = self.page.locator("[name=proposal]")
                await expect(proposal).to_have_value(re.compile(entry))

    async def press(self):
        if self.case is CASES["own widget"]:
            await self.page.get_by_role("button", name="Check and send").click()
        async with self.page.expect_navigation():
            await self.page.get_by_role("button", name=self.case.button).click()
        await self._loaded()

    async def go_through(self, step):
        """Nothing on the screen may change, except by the person's own hand."""
        case, page = self.case, self.page
        if step == "correct":
            right = {**case.enters, **case.note}
            await self.enter({label: right[label] for label in case.mistake})
            return
        if step == "error":
            await self.enter(case.mistake)
        before = await self.screen()
        if step == "error":
            await self.press()
            await expect(page.get_by_role("alert")).to_be_visible()
        elif step == "update":
            await see_a_live_update(page, self.gateway)
        elif step == "reload":
            await page.reload()
        else:
            await page.goto(f"{self.gateway.url}/status")
            await page.go_back()
        await self._loaded()
        if case is CASES["own widget"]:
            await expect(await self._field("Percent")).not_to_be_empty()
        assert await self.screen() == before, f"after the {step}"
        if case is CASES["secret"] and step != "update":
            await self._enter_the_secret_again()

    async def screen(self):
        return [await frame.evaluate(ON_THE_SCREEN) for frame in self.page.frames]

    async def _enter_the_secret_again(self):
        assert SECRET not in await self.page.evaluate(KEPT_BY_THE_BROWSER)
        await expect(self.page.get_by_text("Enter it once more")).to_be_visible()
        await self.enter({"API key": SECRET})

    async def _field(self, label):
        if label == "Note":
            return self.page.locator("#note")
        within = self.page.frame_locator("iframe") if label == "Percent" else self.page
        named = within.get_by_label(re.compile(rf"^\s*{re.escape(label)}\b(?! all)"))
        return named.and_(within.locator("input, textarea, select")).first

    async def _loaded(self):
        await self.page.wait_for_selector("html.scripted")
        await self.page.wait_for_load_state()


async def what_the_asker_gets(gateway, row):
    response = (await gateway.decided(row, by="ci"))["response"]
    if secret := response.get("data", {}).get("key"):
        response["data"]["key"] = (await fetch(gateway, secret["secretRef"])).json()["value"]
    return response


@pytest.mark.parametrize("name", CASES)
async def test_the_asker_gets_what_was_on_the_screen(gateway, page, name):
    person = Person(page, gateway, CASES[name])

    for order in ORDERS:
        row = await person.case.ask(gateway)
        await person.begin(row)
        entered = await person.screen()
        for step in order:
            await person.go_through(step)
        assert await person.screen() == entered, order
        await person.press()

        assert await what_the_asker_gets(gateway, row) == person.case.gets, order
        await expect(page.get_by_text("not sent").filter(visible=True)).to_have_count(0)


async def test_a_setting_is_saved_as_it_was_on_the_screen(gateway, page):
    box = page.get_by_label("Ask clarifying questions")
    await page.goto(f"{gateway.url}/settings")

    for wanted in (False, True):
        await box.set_checked(wanted)
        await page.reload()
        await see_a_live_update(page, gateway)
        await page.goto(gateway.url)
        await page.go_back()
        await expect(box).to_be_checked(checked=wanted)
        async with page.expect_navigation():
            await page.get_by_role("button", name="Save").click()

        saved = await gateway.call("GET", "/v1/me/settings", by="ada")
        assert saved.json()["askClarifyingQuestions"] is wanted


async def test_filters_that_are_half_typed_outlast_a_live_update(gateway, page):
    await gateway.approved()
    await page.goto(f"{gateway.url}/?view=all")
    await page.get_by_text("Between dates").click()
    await page.get_by_label("From", exact=True).fill("2027-04-03")
    await page.get_by_role("searchbox").fill("refu")
    before = await page.evaluate(ON_THE_SCREEN)

    await see_a_live_update(page, gateway)

    assert await page.evaluate(ON_THE_SCREEN) == before


async def test_no_page_with_inputs_is_left_out_of_these_tests():
    """If this fails, add the new page, kind of request or type of field to `CASES`."""
    folder = ROOT / "templates/inbox"
    draws_an_input = re.compile(r'<(input(?! type="hidden")|textarea|select)|(text_box|fields)\(')
    with_inputs = {
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*.html")
        if draws_an_input.search(path.read_text().replace("hidden_fields", ""))
    }
    covered = {template for case in CASES.values() for template in case.templates}
    covered |= {"parts.html", "settings.html", "queue/toolbar.html", "queue/filters.html"}
    covered |= {"status/allowance.html"}  # it answers no request, and test_grants.py drives it
    covered |= {"request/reassign.html"}  # nor does this, which test_reassign.py drives
    covered |= {"request/new_comment.html"}  # nor this, which test_comments.py drives

    assert with_inputs - covered == set()
    # An admission's page is an approval's, and a sign-in's has no inputs.
    assert set(KINDS) == {"approval", "question", "input", "grant_request", "admission", "sign_in"}
    assert {field.type for field in load_schema(EVERY_FIELD).form.fields} == set(FieldType)
