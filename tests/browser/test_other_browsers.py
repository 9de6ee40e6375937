"""What the inbox's scripts do works in Firefox and WebKit too."""

import json

import pytest

from tests.support.forms import ask_form, schema_with
from tests.support.inbox import login_link
from tests.support.other_browsers import ENTER, firefox, webkit

pytestmark = pytest.mark.asyncio(loop_scope="session")

SCRIPTED = "document.documentElement.matches('.scripted')"


def says(text):
    return f"{SCRIPTED} && document.body.innerText.includes({json.dumps(text)})"


def in_view(selector):
    box = f"document.querySelector({json.dumps(selector)}).getBoundingClientRect()"
    return f"{box}.top >= 0 && {box}.bottom <= innerHeight"


@pytest.mark.parametrize("launch", [firefox, webkit])
async def test_a_person_works_through_two_requests(launch, gateway, tmp_path):
    async with launch(tmp_path) as tab:
        await tab.resize(390, 560)
        await tab.open(await login_link(gateway))
        await tab.click("main button")
        await tab.wait_for(says("Sign out"))

        approval = await gateway.approval("Deploy v2?", approvalsNeeded=2)
        await tab.wait_for(says("Deploy v2?"))
        schema = schema_with(seats={"type": "integer", "maximum": 9})
        form = await ask_form(gateway, schema, message="A line of the plan.\n" * 25)
        await tab.open(f"{gateway.url}/requests/{approval['hitlId']}")
        await tab.type("#note", "Ship it")
        await tab.open(f"{gateway.url}/requests/{approval['hitlId']}")  # the draft comes back
        await gateway.approve(approval, by="bob")
        await tab.wait_for(f"{SCRIPTED} && timeline.innerText.includes('bob')")
        await tab.click("button.approve")
        await tab.wait_for(says("Approved by"))
        assert "Ship it" in (await gateway.read(approval))["response"]["note"]

        await tab.click("#next")
        await tab.wait_for(says("Plan the trip"))
        await tab.type("#f0", f"half{ENTER}")
        await tab.wait_for(says("That is not a number"))
        await tab.wait_for(f"{in_view('#f0-field')} && document.activeElement.id == 'f0'")
        await tab.wait_for("document.documentElement.scrollWidth <= innerWidth")
        await tab.click("[formaction*='/cancel']")
        assert (await gateway.decided(form))["requestStatus"] == "cancelled"
