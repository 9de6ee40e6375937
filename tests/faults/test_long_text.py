"""No one is offered a button for text that they could not have read."""

from tests.support.faults import card_of, hold_next_post

LONG = "\n".join(f"step {number}: <copy> & *paste* 😀" for number in range(3000))


def lines_missing(text, from_):
    shown = set(from_.splitlines())
    return [line for line in text.splitlines() if line not in shown]


async def test_a_long_message_or_operation_is_sent_whole_before_the_buttons(chat, gateway):
    for field in ("message", "operation"):
        hold = hold_next_post(chat)
        row = await gateway.approval(**{"message": "Why.", "operation": "make it", field: LONG})
        await hold.reached.wait()
        assert lines_missing(LONG, from_=chat.files()[-1]) == []
        hold.release()

        card = await card_of(gateway, chat, row)
        assert "only part" in card.text
        assert ("make it" if field == "message" else "Why.") in card.quoted
        await chat.press(card, "Approve", by="ada")
        assert "Approved by ada" in (await chat.closed(card)).text
    assert len(chat.files()) == 2


async def test_no_length_is_cut_without_saying_so_or_breaks_the_closed_card(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    limit = {"telegram": 4096, "slack": 12_000}[chat.platform]
    for spare in (1500, 1200, 1100, 0):
        operation = "<" * (limit - spare - 3) + "END"
        row = await gateway.approval(operation=operation)
        card = await card_of(gateway, chat, row)
        whole = operation in card.text
        assert whole != ("only part" in card.text)
        assert whole or operation in chat.files()[-1]

        await gateway.answer(row, {"actionId": "approve", "note": "n" * 5000})
        await gateway.claim(row, operation)
        await gateway.report(row, ok=False, summary="s" * 5000)
        assert (operation in (await chat.shows(card, "It failed")).text) == whole


async def test_fifty_long_labels_are_listed_in_full_and_each_has_a_button(chat, gateway):
    labels = [f"{'план ' * 98}№{number}" for number in range(50)]
    actions = [{"id": f"plan{number}", "label": label} for number, label in enumerate(labels)]
    approval = await gateway.approval(actions=actions)
    question = await gateway.question(options=labels)

    for position, row in enumerate((approval, question)):
        card = await card_of(gateway, chat, row)
        listed = "\n".join(f"{number}. {label}" for number, label in enumerate(labels, 1))
        assert lines_missing(listed, from_=chat.files()[position]) == []
        await chat.press(card, "50. ", by="ada")
        assert (await gateway.decided(row))["outcome"]["label"] == labels[49]
        await chat.closed(card)


async def test_a_label_too_long_for_its_button_is_whole_in_the_body(chat, gateway):
    label = "Deploy to staging only, and afterwards also to production"
    actions = [{"id": "go", "label": label, "style": "success"}, {"id": "no", "label": "No"}]

    card = await card_of(gateway, chat, await gateway.approval(actions=actions))

    assert label in card.quoted
    assert chat.files() == []


async def test_four_long_questions_are_sent_whole_once_and_can_be_answered(chat, gateway):
    options = [{"label": "yes", "description": "d" * 2000}, {"label": "no"}]
    questions = [{"question": f"{'why ' * 2000}{n}?", "options": options} for n in range(4)]
    row = await gateway.open({"kind": "question", "questions": questions})
    card = await card_of(gateway, chat, row)

    for step in range(1, 5):
        await chat.press(await chat.shows(card, f"Question {step} of 4"), "yes", by="ada")

    assert (await gateway.decided(row))["response"] == {"answers": [{"selected": ["yes"]}] * 4}
    await chat.closed(card)
    for question, whole in zip(questions, chat.files(), strict=True):
        assert question["question"] in whole
