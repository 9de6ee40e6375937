from datetime import date, timedelta

import pytest

from gateway.features.queue.model import Day
from gateway.frontends.inbox.status_routes import chart_of
from gateway.infra.text.units import duration_in_words
from tests.support.hooks import add_hook, written
from tests.support.waiting import until


async def status_showing(visitor, text):
    async def shows():
        page = await visitor.get("/status")
        return page if text in page.text else None

    return await until(shows, f"the status page to show {text!r}")


def retry_path(page):
    (path,) = [form.attributes["action"] for form in page.all("form") if "Retry" in form.text]
    return path


async def test_a_failed_hook_shows_its_output_and_only_an_owner_retries_it(new_gateway, visit):
    gateway = new_gateway()
    script = "test -e mended || { echo '<no cluster>' >&2; exit 1; }; echo ran >> runs"
    add_hook(gateway, "ship", sh=script, attempts=1)
    await gateway.start()
    ada, cleo = await visit(gateway), await visit(gateway, "cleo")
    await gateway.approve(await gateway.approval())

    page = await status_showing(ada, "Hook ship Given up")
    (gateway.folder / "mended").touch()

    assert "<no cluster>" in page.text
    assert (await cleo.post(retry_path(page))).status == 403
    assert "Queued again" in (await ada.post(retry_path(page))).text
    assert await written(gateway, "runs") == ["ran"]
    await status_showing(ada, "Nothing has failed.")


async def test_a_failing_callback_is_listed_and_marks_its_request(receiver, new_gateway, visit):
    gateway = new_gateway()
    gateway.config["webhooks"] = {"crm": {"url": receiver.url, "secret": "whsec_" + "a" * 32}}
    receiver.statuses = [500] * 100
    await gateway.start()
    ada = await visit(gateway)

    await gateway.approve(await gateway.approval(callback="crm"))

    await status_showing(ada, "Callback crm Retrying")
    assert (await ada.get(view="closed", stuck="true")).titles == ["Deploy v2?"]


async def test_a_refused_card_is_tried_again_and_bots_are_listed(telegram, new_gateway, visit):
    gateway = new_gateway(telegram)
    gateway.config["bots"].append({"name": "idle", "platform": "slack", "token": ""})
    await gateway.start()
    telegram.remove_bot(telegram.team_chat)
    row = await gateway.approval(chat=telegram.address(telegram.team_chat))
    ada, cleo = await visit(gateway), await visit(gateway, "cleo")

    async def refused_twice():
        steps = [step["type"] for step in (await gateway.read(row))["timeline"]]
        return steps.count("delivery_refused") == 2

    page = await status_showing(ada, f"Card to {telegram.address(telegram.team_chat)} Refused")
    assert (await cleo.post(retry_path(page))).status == 403
    await ada.post(retry_path(page))

    await until(refused_twice, "a second attempt")
    assert "Connected" in page.text
    assert "idle Slack It has no token. Off" in page.text


async def test_the_chart_counts_today(gateway, visit):
    await gateway.approval()
    await gateway.approve(await gateway.approval())

    page = await (await visit(gateway)).get("/status")

    assert "2 opened, 1 closed" in page.text
    heights = [float(bar.attributes["height"]) for bar in page.all("rect")[:2]]
    assert heights[0] == 2 * heights[1]


@pytest.mark.parametrize(
    ("opened", "seconds", "scales"),
    [
        (0, 0, (2, "10 seconds")),
        (41, 300, (60, "10 minutes")),
        (1000, 3 * 86_400, (1000, "4 days")),
    ],
)
def test_a_scale_is_a_round_figure_that_holds_every_bar(opened, seconds, scales):
    chart = chart_of([Day(date(2026, 1, 1), opened, 0, timedelta(seconds=seconds))])

    assert (chart.most_requests, duration_in_words(chart.longest_answer)) == scales
