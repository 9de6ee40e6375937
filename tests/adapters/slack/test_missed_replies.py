"""Replies that Slack never delivered are fetched, and count once."""

from tests.support.slack import ask, quote_of
from tests.support.waiting import until


async def go_offline(slack):
    """Cut the socket, and keep the bot from opening another until the hold is released."""
    hold = slack.sim.faults.hold_next("apps.connections.open")
    slack.sim.sockets.cut()
    await hold.reached.wait()
    return hold


async def test_a_reply_written_during_a_cut_is_found_pages_deep(slack, gateway):
    row, card = await ask(gateway, slack)
    offline = await go_offline(slack)
    assert (await gateway.http.get("/readyz")).status_code == 503

    for _ in range(12):
        slack.people["bob"].say(card.chat, "from a bot", thread=card.id, bot_id="B0OTHER")
    await slack.reply(card, "Oslo", by="ada")
    await slack.reply(card, "No, Lima", by="ada")
    await slack.settled()
    offline.release()

    assert await quote_of(gateway, row) == "Oslo"


async def test_a_reply_received_live_is_not_refused_again(slack, gateway):
    row, card = await ask(gateway, slack)
    await slack.reply(card, "Mars", by="dan")
    await slack.told("dan", "owner")

    offline = await go_offline(slack)
    await slack.reply(card, "Oslo", by="ada")
    await slack.settled()
    offline.release()

    assert await quote_of(gateway, row) == "Oslo"
    await slack.closed(card)
    assert len(slack.notices("dan")) == 1


async def test_catching_up_at_start_outlasts_failures(either_slack, new_gateway):
    slack = either_slack
    gateway = await new_gateway(slack).start()
    row, card = await ask(gateway, slack)
    await gateway.stop()
    await slack.reply(card, "Oslo", by="ada")
    await slack.settled()
    slack.sim.faults.fail_next("auth.test")
    slack.sim.faults.fail_next("apps.connections.open")
    slack.sim.faults.fail_next("conversations.replies", times=2)
    slack.sim.faults.flood_limit_next("conversations.replies", 0)

    await gateway.start()

    assert await quote_of(gateway, row) == "Oslo"


async def test_a_thread_that_cannot_be_read_holds_up_no_other(slack, gateway):
    await ask(gateway, slack, "Which size?", chat=slack.address(slack.team_chat))
    row, card = await ask(gateway, slack)
    offline = await go_offline(slack)
    slack.remove_bot(slack.team_chat)
    await slack.reply(card, "Oslo", by="ada")
    await slack.settled()

    offline.release()

    assert await quote_of(gateway, row) == "Oslo"
    reads = slack.sim.calls
    await until(lambda: "channel_not_found" in [c.outcome for c in reads("conversations.replies")])


async def test_a_card_whose_post_seemed_to_fail_is_reused_with_its_replies(slack, gateway):
    slack.lose_next_post_response()
    search = slack.sim.faults.hold_next("conversations.history")
    row = await gateway.question("Which region?")
    card = await slack.card("Which region?")
    await search.reached.wait()
    original = slack.message(card)
    copy = slack.people["bob"].say(card.chat, "another app's copy", bot_id="B0OTHER")
    copy.metadata = original.metadata
    for _ in range(8):
        slack.people["dan"].say(card.chat, "chatter")
    await slack.reply(card, "Oslo", by="ada")
    await slack.settled()

    search.release()

    assert await quote_of(gateway, row) == "Oslo"
    await slack.closed(card)
    assert len(slack.messages()) == 1
