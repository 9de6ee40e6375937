import asyncio

import pytest
import pytest_asyncio
from playwright.async_api import expect

from tests.support.browser import DESKTOP, sign_in
from tests.support.gateway import Gateway
from tests.support.manual import begin_example
from tests.support.waiting import until
from tests.support.widgets import DENY, ROLLOUT, opening, page_of, reviewing

pytestmark = pytest.mark.asyncio(loop_scope="session")

# The tests act as this widget, by running their own script inside its frame.
BLANK = """<!doctype html><body><script>
  const params = { height: 100 };
  parent.postMessage({ jsonrpc: "2.0", method: "ui/notifications/size-changed", params }, "*");
</script>"""
PROPOSE = """([name, given]) => new Promise((resolve) => {
  onmessage = ({ data }) => resolve(data.error?.message ?? "taken");
  const params = { name, arguments: given };
  parent.postMessage({ jsonrpc: "2.0", id: 1, method: "tools/call", params }, "*");
})"""
MISBEHAVE = """async (url) => {
  const add = (tag, fields) =>
    document.body.appendChild(Object.assign(document.createElement(tag), fields));
  const attempts = {
    cookies: () => document.cookie,
    storage: () => sessionStorage.length,
    inbox: () => parent.document.forms.answer.submit(),
    top: () => { top.location = url; },
    popup: () => open(url).closed,
    fetch: () => fetch(url, { mode: "no-cors" }),
    gateway: () => fetch("/healthz", { mode: "no-cors" }),
    image: () => add("img", { src: url }).decode(),
    script: () => import(url),
  };
  add("form", { action: url, method: "post" }).submit();
  add("iframe", { src: url });
  navigator.sendBeacon(url);
  const worked = [];
  for (const [name, attempt] of Object.entries(attempts)) {
    try { await attempt(); worked.push(name); } catch {}
  }
  return worked;
}"""


@pytest_asyncio.fixture(loop_scope="session")
async def gateway(tmp_path):
    gateway = Gateway(tmp_path / "gateway")
    gateway.write("widgets/rollout.html", ROLLOUT)
    gateway.write("widgets/blank.html", BLANK)
    yield await gateway.start()
    await gateway.close()


@pytest_asyncio.fixture(loop_scope="session")
async def noisy_page(browser, gateway):
    """Like `page`, for a test that expects errors in the console."""
    context = await browser.new_context(**DESKTOP)
    page = await context.new_page()
    await sign_in(page, gateway)
    yield page
    await context.close()


@pytest_asyncio.fixture(loop_scope="session")
async def elsewhere():
    """Another server on loopback: its URL, and the first line of each call that reached it."""
    calls = []

    async def take(reader, writer):
        if line := await reader.readline():
            calls.append(line.decode().strip())
        writer.write(
            b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<link rel=icon href=data:>"
        )
        writer.close()

    server = await asyncio.start_server(take, "127.0.0.1", 0)
    yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/", calls
    server.close()


async def open_blank(page, gateway):
    row = await gateway.approval(actions=[opening("ui://brain/blank"), DENY])
    await page.goto(gateway.url + page_of(row))
    await expect(page.locator("iframe")).to_have_attribute("height", "100")
    return row, page.frames[1]


async def test_ten_items_are_reviewed_by_keyboard_through_a_reload(page, gateway):
    row = await gateway.approval(actions=[reviewing(10), DENY])
    await page.goto(gateway.url + page_of(row))
    await expect(page.get_by_text("10 to go")).to_be_visible()

    await page.keyboard.type("jaaeAlready paid")
    await page.keyboard.press("Escape")
    await page.keyboard.type("daa")
    await page.reload()
    await expect(page.get_by_text("4 approved, 1 denied, 5 to go")).to_be_visible()
    await page.keyboard.type("jaaaad")
    assert (await gateway.read(row))["requestStatus"] == "pending"
    await page.keyboard.press("Enter")

    await expect(page.locator("#verdict")).to_have_text("Approved 8 of 10 by ada")
    await expect(page.locator(".item").nth(2)).to_contain_text("Already paid")
    items = (await gateway.read(row))["response"]["data"]["items"]
    assert [item for item in items if item["verdict"] == "denied"] == [
        {"id": "r3", "verdict": "denied", "note": "Already paid"},
        {"id": "r10", "verdict": "denied"},
    ]


async def test_a_decision_elsewhere_dismisses_the_page(page, gateway):
    row, _ = await open_blank(page, gateway)

    await gateway.answer(row, {"actionId": "deny"}, by="bob")

    await expect(page.locator("#verdict")).to_have_text("Denied by bob")
    await expect(page.locator("iframe")).to_have_count(0)


async def test_the_manuals_widget_proposes_and_the_person_confirms(noisy_page, gateway):
    page, example = noisy_page, await begin_example(gateway, "how-to/forms.md", 3)

    async def listed():
        return (await gateway.call("GET", "/v1/requests")).json()["items"]

    (row,) = await until(listed, "the example to ask")
    await page.goto(gateway.url + page_of(row))
    widget = page.frame_locator("iframe")

    async def send(percent, users_before):
        await expect(widget.get_by_text(f"About {users_before} users")).to_be_visible()
        await widget.get_by_label("Share of users").fill(str(percent))
        await expect(page.locator("[name=proposal]")).to_have_value(
            f'{{"data":{{"percent":{percent}}}}}'
        )
        await page.get_by_role("button", name="Check and send").click()
        await expect(page.get_by_role("dialog")).to_contain_text(f'"percent": {percent}')
        await page.get_by_role("button", name="Confirm Approves").click()

    await send(80, "4,800")
    await expect(page.get_by_role("alert")).to_contain_text("50")
    await send(25, "38,400")

    assert (await example.communicate())[0] == b"Rolling out to 25%.\n"


async def test_a_widget_gets_no_cookies_no_network_and_no_way_out(noisy_page, gateway, elsewhere):
    url, calls = elsewhere
    for destination in (url, f"{gateway.url}/healthz"):
        row, widget = await open_blank(noisy_page, gateway)

        assert await widget.evaluate(MISBEHAVE, url) == []
        await widget.evaluate("(url) => { setTimeout(() => location.assign(url)); }", destination)

        await expect(noisy_page.get_by_text("so it was stopped")).to_be_visible()
        assert (await gateway.read(row))["requestStatus"] == "pending"
    await noisy_page.goto(f"{url}on-purpose")
    assert calls == ["GET /on-purpose HTTP/1.1"]


async def test_a_widget_cannot_submit_or_swap_what_the_person_sees(page, gateway):
    row, widget = await open_blank(page, gateway)
    first = {"data": {"to": "ada\N{RIGHT-TO-LEFT OVERRIDE}<b>"}}
    message = {"jsonrpc": "2.0", "method": "tools/call"}
    params = {"name": "propose", "arguments": {"data": {"to": "not from the frame"}}}

    assert "only tool" in await widget.evaluate(PROPOSE, ["submit", first])
    assert "actionId" in await widget.evaluate(PROPOSE, ["propose", {**first, "actionId": "x"}])
    assert await widget.evaluate(PROPOSE, ["propose", first]) == "taken"
    await page.evaluate("(message) => postMessage(message)", {**message, "params": params})
    await page.get_by_role("button", name="Check and send").click()
    assert "looking" in await widget.evaluate(PROPOSE, ["propose", {"data": {"to": "another"}}])

    await expect(page.get_by_role("dialog")).to_contain_text('"to": "ada\\u202e<b>"')
    assert (await gateway.read(row))["requestStatus"] == "pending"
    await page.get_by_role("button", name="Confirm Approves").click()
    assert (await gateway.decided(row))["response"] == {"actionId": "open", **first}
