"""One asker's flood of cards folds into one live card, and nothing in it is lost."""

import json

from gateway.features.queue.askers import filter_for_owner
from gateway.features.summaries.service import MOST_WAITING
from tests.support.doctor import doctor
from tests.support.faults import card_of, flood
from tests.support.hooks import add_hook
from tests.support.queue import listed
from tests.support.waiting import until

FOLDED = MOST_WAITING + 1


async def folded(gateway, chat, /, **fields):
    """Returns the summary card, and the requests in it. The first of a flood has its own card."""
    hold, rows = await flood(gateway, chat, FOLDED + 1, **fields)
    hold.release()
    return await chat.card(f"{FOLDED} more requests from ci are waiting"), rows[1:]


async def test_a_flood_is_one_card_that_brings_up_the_next_and_counts_down(
    chat, new_gateway, database
):
    gateway = await new_gateway(chat, database=database).start()
    summary, rows = await folded(gateway, chat)
    assert len(chat.messages()) == 2
    assert f"{gateway.url}/?askedBy=key%3Aci" in summary.text and "Flood" not in summary.text
    delivery = (await gateway.read(rows[0]))["delivery"]
    assert (delivery["state"], delivery["copies"][0]["folded"]) == ("queued", True)
    assert "folded into a summary" in delivery["reason"]

    await chat.press(summary, "Show the next", by="dan")
    await chat.told("dan", "None of the next requests is yours")
    await chat.press(summary, "Show the next", by="ada")
    await chat.press(await chat.card("Flood 1?"), "Approve", by="ada")
    assert (await gateway.decided(rows[0]))["approved"]
    await chat.shows(summary, f"{FOLDED - 1} more requests")

    later = await gateway.approval("After the flood?")
    await card_of(gateway, chat, later)
    assert (await gateway.read(later))["delivery"]["reason"] is None

    ids = [row["hitlId"] for row in rows[1:]]
    await gateway.call("POST", "/v1/requests/bulk", {"ids": ids, "verdict": "deny"}, by="ada")
    assert "is over" in (await chat.closed(summary)).text
    assert len(chat.messages()) == 4


async def test_twenty_cards_are_not_folded_nor_are_those_of_several_askers(slack, new_gateway):
    gateway = await new_gateway(slack).start()
    hold, rows = await flood(gateway, slack, MOST_WAITING + 1)
    rows.append(await gateway.approval("Another's?", by="other"))

    hold.release()

    await card_of(gateway, slack, rows[2])
    assert not any("more requests" in message.text for message in slack.messages())
    last = (await gateway.read(rows[-2]))["delivery"]
    assert not last["copies"][0]["folded"]


async def test_agents_share_their_keys_summary_and_it_outlasts_a_restart(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    summary, _ = await folded(gateway, telegram)
    await gateway.stop()
    await gateway.start()
    agent = await gateway.register("worker")

    hold, rows = await flood(gateway, telegram, FOLDED, by=agent)
    soonest = await gateway.approval("Soonest?", expiresInMs=100_000)
    hold.release()

    await telegram.shows(summary, f"{2 * FOLDED} more requests")
    await telegram.press(summary, "Show the next", by="ada")
    await card_of(gateway, telegram, soonest)
    assert (await gateway.read(rows[-1]))["delivery"]["state"] == "queued"


async def test_a_summary_that_someone_deletes_is_posted_again(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    summary, rows = await folded(gateway, telegram)
    telegram.original(summary).deleted = True

    await gateway.cancel(rows[0])

    assert (await telegram.card(f"{FOLDED - 1} more requests")).id != summary.id


async def test_a_flood_for_a_chat_that_refuses_it_goes_to_the_hitl_chat(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    hold, rows = await flood(gateway, telegram, 60, chat=telegram.address(telegram.team_chat))
    telegram.remove_bot(telegram.team_chat)

    hold.release()

    async def is_in_the_hitl_chat(row):
        refused, *others = (await gateway.read(row))["delivery"]["copies"]
        return refused["state"] == "refused" and others and not refused["folded"]

    for row in rows:
        await until(lambda row=row: is_in_the_hitl_chat(row), "a detour")


async def test_a_backlog_shows_in_doctor_the_metrics_and_the_status_page(
    telegram, new_gateway, visit, database
):
    gateway = await new_gateway(telegram, database=database).start()
    _, rows = await folded(gateway, telegram)
    owner = await visit(gateway)

    (warning,) = (await doctor(gateway)).said("warning", "stuck_work")
    assert f"{FOLDED} cards from ci" in warning
    metrics = (await gateway.call("GET", "/metrics", by="ada")).text
    assert f'sayso_cards_waiting{{state="folded"}} {FOLDED}.0' in metrics
    assert f"{FOLDED} from ci" in (await owner.get("/status")).text
    assert "folded into a summary" in (await owner.open(rows[0])).text
    assert "folded into a summary" in (await gateway.cli("show", rows[0]["hitlId"])).out


async def test_the_filter_in_a_summarys_link_finds_what_a_hooks_agent_asked(new_gateway):
    gateway = new_gateway()
    role = {"capabilities": ["hitl:request"], "run": ["sayso", "confirm", "Send it?"]}
    gateway.write("role-mailer.md", f"---\n{json.dumps(role)}\n---\n")
    add_hook(gateway, "mail", agent={"role": "mailer"}, filter={"askedBy": "key:ci"})
    await (await gateway.start()).approved()

    asked = await until(lambda: listed(gateway, askedBy="role:mailer"), "the agent's request")

    assert await listed(gateway, askedBy=filter_for_owner("hook:mail")) == asked
    await gateway.approve({"hitlId": asked[0]})
