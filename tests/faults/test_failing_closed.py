"""Only a press of the approving button is an approval."""

from tests.support.faults import card_of, is_pending
from tests.support.waiting import until


async def test_typed_text_is_never_an_approval(chat, gateway):
    for typed in ("no, but maybe <tomorrow> & *later*", "yes", "approve"):
        row = await gateway.approval()
        card = await card_of(gateway, chat, row)
        assert "without approving" in card.text

        await chat.reply(card, typed, by="ada")

        decided = await gateway.decided(row)
        assert decided["response"] == {"customReply": typed}
        assert decided["outcome"]["verdict"] == "replied"
        closed = await chat.closed(card)
        assert typed in closed.quoted
        assert "Approved" not in closed.text


async def test_where_replies_are_off_a_reply_gets_a_hint(chat, gateway):
    row = await gateway.approval(allowReply=False, cancellable=False)
    card = await card_of(gateway, chat, row)
    assert list(card.buttons)[:3] == ["✅ Approve", "❌ Deny", "❌ Deny with reason…"]
    assert {"Reply…", "Cancel request"}.isdisjoint(card.buttons)
    assert "Only the buttons answer this." in card.text

    await chat.reply(card, "yes", by="ada")

    def hints():
        return [*chat.notices("ada"), *(shown.text for shown in chat.messages()[1:])]

    assert "use its buttons" in (await until(hints))[0]
    assert await is_pending(gateway, row)


async def test_cancelling_is_neither_an_approval_nor_a_denial(chat, gateway):
    row = await gateway.approval()
    card = await card_of(gateway, chat, row)

    await chat.press(card, "Cancel", by="bob")

    decided = await gateway.decided(row)
    assert (decided["requestStatus"], decided["outcome"]["verdict"]) == ("cancelled", "closed")
    assert decided["response"] is None
    assert "Cancelled by bob" in (await chat.closed(card)).text


async def test_silence_is_put_down_to_no_one_and_accepts_no_late_press(chat, gateway):
    default = {"onTimeout": "default", "defaultResponse": {"actionId": "deny"}}
    expiring = await gateway.approval(expiresInMs=1500, consequence="The release slips.")
    defaulting = await gateway.approval(expiresInMs=1500, **default)
    cards = [await card_of(gateway, chat, row) for row in (expiring, defaulting)]

    expired, defaulted = [await chat.closed(card) for card in cards]

    assert "Expired: no one answered" in expired.text
    assert "No one answered in time, so the default applied" in defaulted.text
    for card, row, verdict in ((cards[0], expiring, "expired"), (cards[1], defaulting, "denied")):
        await chat.press(card, "Approve", by="ada")
        stored = await gateway.read(row)
        assert (stored["outcome"]["verdict"], stored["respondedBy"]) == (verdict, None)
        assert (stored["outcome"]["timedOut"], stored["outcome"]["responder"]) == (True, None)
    await chat.told("ada", "Expired")
