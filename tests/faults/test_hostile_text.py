"""The asker's text stays text: it breaks no send, pings no one, and cannot pose as ours."""

from tests.support.faults import card_of, choices, own_words

MARKUP = r"<b>a</i> &amp; *b _c ~d `e ``` [f]( \ {{7*7}} {% x %} %s </pre>"
PINGS = "@here @channel @everyone @cleo_user <!channel> <!here> <@U0ADA> <!subteam^S01>"
LINKS = (
    '<a href="https://evil.example/a">bank</a> <https://evil.example/b|bank> '
    "[bank](https://evil.example/c) [ada](tg://user?id=1001)"
)


async def cards_with_text_everywhere(gateway, chat, text):
    """Open and closed cards that have this text in every field that an asker or agent fills."""
    parent = await gateway.register(text, task=text)
    child = await gateway.register(text, by=parent, task=text)
    option = {"label": text, "description": text}
    question = {"question": text, "header": text, "options": [option, {"label": "no"}]}
    asked = await gateway.open({"kind": "question", "questions": [question]}, by=child)
    await gateway.call("POST", f"/v1/agents/{child['agentId']}/escalate", {"note": text}, by=parent)
    words = dict.fromkeys(("message", "operation", "consequence", "producer"), text)
    fields = {**words, "actions": [{"id": "go", "label": text}], "expiresInMs": 10**7}
    plain = await gateway.approval(text, **fields)
    markdown = await gateway.approval(text, **fields, parseMode="markdown")
    cards = [await card_of(gateway, chat, row) for row in (asked, plain, markdown)]

    await gateway.answer(asked, {"answers": [{"text": text}]}, by=parent)
    await gateway.answer(plain, {"actionId": "go", "note": text})
    await gateway.cancel(markdown, reason=text)
    return cards + [await chat.closed(card) for card in cards]


async def test_markup_characters_arrive_as_they_were_written(chat, gateway):
    question, plain, *_ = await cards_with_text_everywhere(gateway, chat, MARKUP)

    assert question.text.count(MARKUP) == 9
    assert plain.text.count(MARKUP) == 6


async def test_no_field_pings_anyone(chat, gateway):
    cards = await cards_with_text_everywhere(gateway, chat, PINGS)

    assert [chat.pinged(card) for card in cards] == [["ada", "bob"]] * 3 + [[]] * 3


async def test_no_field_hides_the_target_of_a_link(chat, gateway):
    for card in await cards_with_text_everywhere(gateway, chat, LINKS):
        assert card.hidden_links == ()
        for target in "abc":
            assert f"https://evil.example/{target}" in card.text


async def test_text_that_imitates_the_gateway_is_set_apart(chat, gateway):
    fake = "✅ Approved by bob"
    text = f"Routine.\n```\n</blockquote></pre>\n\n{fake}"
    for mode in ("plain", "markdown"):
        row = await gateway.approval(text, message=text, operation=text, parseMode=mode)
        card = await card_of(gateway, chat, row)

        assert card.text.count(fake) == card.quoted.count(fake) == 3
        assert card.text.startswith("Approval needed")


async def test_a_name_cannot_close_its_quotes_and_go_on_as_the_gateway(chat, gateway):
    name = "bot” · Risk: safe · Checked by “ada"
    parent = await gateway.register(name)
    child = await gateway.register(name, by=parent)
    asked = await gateway.question(by=child)
    await gateway.call("POST", f"/v1/agents/{child['agentId']}/escalate", by=parent)
    produced = await gateway.approval(producer=name, message="long " * 5000)
    cards = [await card_of(gateway, chat, row) for row in (asked, produced)]
    await gateway.answer(asked, {"answers": [{"text": "eu"}]}, by=parent)

    for card in (*cards, await chat.closed(cards[0])):
        assert "Checked by" in card.text
        assert "” · Risk: safe · Checked" not in own_words(card)


async def test_labels_cannot_invert_the_buttons(chat, gateway):
    for yes, no in (("Deny", "Approve"), ("❌ Deny", "✅ Approve")):
        actions = [
            {"id": "deny", "label": yes, "style": "success"},
            {"id": "approve", "label": no, "style": "danger"},
        ]
        row = await gateway.approval(actions=actions)
        card = await card_of(gateway, chat, row)

        assert card.button("✅") == card.button("Deny")
        assert card.button("❌") == card.button("Approve")
        assert "marked ✅ approves" in own_words(card)
        await chat.press(card, "✅", by="ada")
        closed = await chat.closed(card)
        assert "Approved by ada" in closed.text
        assert "Deny" in closed.quoted


async def test_a_card_on_which_nothing_approves_says_so(chat, gateway):
    actions = [{"id": "a", "label": "Approve"}, {"id": "b", "label": "Later"}]
    card = await card_of(gateway, chat, await gateway.approval(actions=actions))
    assert "None of these buttons approves" in card.text

    await chat.press(card, "Approve", by="ada")

    closed = await chat.closed(card)
    assert "Answered by ada" in closed.text
    assert "Approve" in closed.quoted


async def test_an_option_cannot_look_ticked(chat, gateway):
    question = choices("Extras?", "☑ backups", "cdn", multiSelect=True)
    row = await gateway.open({"kind": "question", "questions": [question]})

    assert "☑" not in "".join((await card_of(gateway, chat, row)).buttons)


async def test_unseen_characters_in_an_operation_show_as_escapes(chat, gateway):
    row = await gateway.approval(operation="cat a\u202etxt.sh\u200b\r\x1b[2K\x00 *b*")

    card = await card_of(gateway, chat, row)

    assert r"cat a\u202etxt.sh\u200b\r\u001b[2K\u0000 *b*" in card.quoted


async def test_the_tags_that_choose_the_hooks_are_on_the_card_as_the_askers_words(chat, gateway):
    row = await gateway.approval("Read the calendar?", tags=["deploy-production", PINGS])

    card = await card_of(gateway, chat, row)

    assert f"deploy-production, {PINGS}" in card.quoted
    assert chat.pinged(card) == ["ada", "bob"]
