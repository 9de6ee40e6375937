"""No asker starves another, and a backlog in one place is no reason to wait in another."""

from datetime import timedelta

from gateway.features.summaries.service import MOST_WAITING
from gateway.model import clock
from tests.support.faults import card_of, flood
from tests.support.hooks import add_hook, written
from tests.support.processes import lines_of


def sends(telegram):
    """The text of each post and edit, in order."""
    wanted = ("sendMessage", "editMessageText")
    return [call.params["text"] for call in telegram.sim.calls if call.method in wanted]


async def test_a_pressed_card_and_another_askers_card_are_the_next_two_sends(
    telegram, new_gateway, database
):
    gateway = await new_gateway(telegram, database=database).start()
    pressed = await card_of(gateway, telegram, await gateway.approval("Earlier?"))
    hold, _ = await flood(gateway, telegram, 3 * MOST_WAITING, blocking=True)
    urgent = await gateway.approval("Urgent?", by="other")
    await telegram.press(pressed, "Approve", by="ada")
    await telegram.told("ada", "Approved")
    before = len(sends(telegram))

    hold.release()

    await card_of(gateway, telegram, urgent)
    outcome, card = sends(telegram)[before:][:2]
    assert "Approved by ada" in outcome and "Urgent?" in card


async def test_one_askers_edits_go_before_its_cards_and_not_before_anothers(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    shown = [await gateway.approval(f"Earlier {number}?") for number in range(3)]
    await card_of(gateway, telegram, shown[-1])
    hold, (_, last) = await flood(gateway, telegram, 2, blocking=True)
    for row in shown:
        await gateway.cancel(row)
    await gateway.approval("Urgent?", by="other")
    before = len(sends(telegram))

    hold.release()

    await card_of(gateway, telegram, last)
    words = ("Urgent", "Cancelled", "Cancelled", "Cancelled", "Flood 1")
    assert all(word in text for word, text in zip(words, sends(telegram)[before:], strict=True))


async def test_askers_take_turns_at_a_hook(new_gateway, database):
    gateway = new_gateway(database=database)
    wait = "cat >> fired; until [ -e go ]; do sleep 0.02; done"
    add_hook(gateway, "deploys", event="hitl:requested", concurrency=1, sh=wait)
    await gateway.start()
    for title in ("A1", "A2", "A3"):
        await gateway.approval(title)
    await written(gateway, "fired")
    await gateway.approval("B1", by="other")

    (gateway.folder / "go").touch()

    assert await written(gateway, "fired", 4) == ["A1", "B1", "A2", "A3"]


async def test_a_blocking_card_passes_its_askers_others_and_no_other_chat_or_hook_waits(
    telegram, slack, new_gateway
):
    gateway = new_gateway(telegram, slack)
    hang = "cat >> hung; exec sleep 600"
    add_hook(gateway, "hangs", event="hitl:requested", concurrency=1, sh=hang)
    add_hook(gateway, "works", sh="cat >> fired")
    await gateway.start()
    crowded = telegram.address(telegram.team_chat)
    hold, _ = await flood(gateway, telegram, 10, chat=crowded)
    urgent = await gateway.approval("Urgent?", chat=crowded, blocking=True)
    elsewhere = await gateway.approval("Elsewhere?")
    cards = [await card_of(gateway, chat, elsewhere) for chat in (telegram, slack)]
    await gateway.approve(elsewhere)

    # All of this happens before the crowded chat has taken one card.
    assert await written(gateway, "fired") == ["Elsewhere?"]
    for chat, card in zip((telegram, slack), cards, strict=True):
        await chat.closed(card)
    assert telegram.messages(telegram.team_chat) == []

    # The post that was under way lands, and the next one meets the flood limit.
    telegram.flood_limit_next_post(1)
    hold.release()
    await card_of(gateway, telegram, urgent)
    first, second, *_ = telegram.messages(telegram.team_chat)
    assert ("Flood" in first.text, "Urgent?" in second.text) == (True, True)
    assert len(lines_of(gateway.folder / "hung")) == 1


async def test_askers_take_turns_at_their_deadlines(gateway_on_each_database):
    gateway = gateway_on_each_database
    many = [await gateway.approval(expiresInMs=100_000 + number) for number in range(5)]
    last = await gateway.approval(by="other", expiresInMs=200_000)
    later = clock.now() + timedelta(hours=1)

    due = await gateway.ctx.read(lambda tables: tables.requests.due(later, 2))

    assert due == [many[0]["hitlId"], last["hitlId"]]
