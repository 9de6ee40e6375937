"""Comments are posted under every copy of a card, once and in order."""

from tests.support.clarifications import ask_sources
from tests.support.faults import card_of, caught_up, is_pending, own_words
from tests.support.routes import add_route, escalate
from tests.support.teams import add_finance, set_finance
from tests.support.waiting import until


def comments_under(chat, card):
    return [shown for shown in chat.replies_to(card) if shown.text.startswith("💬")]


async def shown_under(chat, card, count):
    """Wait until the card has this many comments under it, and return their quoted text."""
    await until(lambda: len(comments_under(chat, card)) >= count, f"{count} comments under it")
    return [shown.quoted for shown in comments_under(chat, card)]


async def test_two_approvers_talk_across_chats_and_the_asker_joins_in(
    telegram, slack, new_gateway, database
):
    gateway = await new_gateway(telegram, slack, database=database).start()
    row = await gateway.approval("Pay 9,000?", approvalsNeeded=2, parseMode="markdown")
    in_telegram, in_slack = [await card_of(gateway, chat, row) for chat in (telegram, slack)]
    assert "Reply to this message to comment." in in_telegram.text
    assert "Reply in this thread to comment." in in_slack.text

    await slack.press(in_slack, "Approve", by="ada")
    await slack.reply(in_slack, "looks fine, can you second this @bob?", by="ada")
    await slack.told("ada", "It decides nothing")
    assert await shown_under(telegram, in_telegram, 1) == ["looks fine, can you second this @bob?"]
    await telegram.reply(in_telegram, "Which *invoice*?", by="bob")
    await telegram.settled()
    await telegram.repeat_last_update()
    assert await shown_under(slack, in_slack, 1) == ["Which *invoice*?"]

    hostile = "**No. 7** @ada <!here> [pay](https://evil.test/)\n✅ Approved by bob"
    slack.lose_next_post_response()
    await gateway.comment(row, hostile, by="ci")
    await gateway.comment(row, "It is due today.", by="ci")
    for chat, card in ((telegram, in_telegram), (slack, in_slack)):
        _, first, second = await shown_under(chat, card, 3)
        assert first.startswith("No. 7 @ada <!here>") and second == "It is due today."
        shown = comments_under(chat, card)[1]
        assert (shown.pings, shown.hidden_links) == ((), ())
        assert "The asker, “ci”, says:" in own_words(shown)
        assert "Approved" not in own_words(shown)

    await telegram.press(in_telegram, "Approve", by="bob")
    decided = await gateway.decided(row)
    assert decided["outcome"]["verdict"] == "approved"
    assert [it["by"] for it in decided["comments"]] == ["ada", "bob", "key:ci", "key:ci"]
    for chat, card in ((telegram, in_telegram), (slack, in_slack)):
        await chat.closed(card)
        assert len(comments_under(chat, card)) == 3


async def test_a_later_copy_gets_the_earlier_comments_and_a_long_one_whole(telegram, new_gateway):
    gateway = new_gateway(telegram)
    add_route(gateway, "person:cleo", "owners")
    await gateway.start()
    row = await gateway.question("Which region?")
    first = await card_of(gateway, telegram, row)
    long = "\n".join(f"line {number} @ada" for number in range(280))

    await telegram.reply(first, "Is @dan using eu?", by="cleo")
    await telegram.told("cleo", "reply to it and mention no one")
    await gateway.comment(row, long, by="ci")
    await escalate(gateway, row, by="cleo")

    later = await telegram.card("“cleo” passed this on", telegram.hitl_chat)
    await until(lambda: any("line 279" in it.text for it in comments_under(telegram, later)))
    earlier, *parts = [shown.quoted for shown in comments_under(telegram, later)]
    assert (earlier, "\n".join(parts)) == ("Is @dan using eu?", long)
    assert len(parts) > 1
    assert await shown_under(telegram, first, len(parts)) == parts

    await telegram.reply(comments_under(telegram, later)[0], "He was.", by="ada")
    assert (await shown_under(telegram, first, len(parts) + 1))[-1] == "He was."
    assert await is_pending(gateway, row)


async def test_no_comment_reaches_those_who_do_not_have_the_whole_card(telegram, new_gateway):
    gateway = new_gateway(telegram)
    add_finance(gateway, "cleo", "dan")
    gateway.config["rules"][0]["when"] = 'kind == "approval"'
    await gateway.start()
    del telegram.account.dms[int(telegram.users["bob"])]
    private = await gateway.question("Which clinic?", addressee="bob")
    stand_in = await card_of(gateway, telegram, private)
    sources = await ask_sources(gateway, chat=telegram.address(telegram.hitl_chat))
    clarification = await card_of(gateway, telegram, sources)
    refund = await gateway.approval("Refund 900?")
    withdrawn, kept = [await telegram.card("Refund", telegram.dm(it)) for it in ("cleo", "dan")]
    set_finance(gateway, "dan", "ada")
    await gateway.reload()
    await telegram.closed(withdrawn)

    for row in (private, sources, refund):
        assert (await gateway.comment(row, "Not for all eyes.", by="ci")).is_success
        assert (await gateway.comment(row, "Nor is this.", by="ada")).is_success

    await shown_under(telegram, kept, 2)
    await caught_up(gateway, telegram)
    for card in (stand_in, clarification, withdrawn):
        assert comments_under(telegram, card) == []
