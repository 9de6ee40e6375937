"""The buttons that ask for text: Ask, and Deny with a reason."""

from tests.support.faults import card_of, is_pending
from tests.support.forms import Filler, ask_refund
from tests.support.waiting import until


async def prompt_for(telegram, card, label, by):
    """Press the button, and return the message that asks this person to reply."""
    earlier = len(telegram.replies_to(card))
    await telegram.press(card, label, by=by)

    def prompts():
        return [it for it in telegram.replies_to(card)[earlier:] if it.text.startswith(f"{by}, ")]

    return (await until(prompts, f"a prompt for {by}"))[0]


async def posted_under(chat, card, text):
    return (await until(lambda: [it for it in chat.replies_to(card) if text in it.text], text))[0]


async def give(chat, card, label, text, *, by):
    if chat.platform == "slack":
        await chat.press(card, label, by=by)
        assert await chat.submit(text, by=by) is None
    else:
        await chat.reply(await prompt_for(chat, card, label, by), text, by=by)


async def test_a_question_is_answered_under_the_card_and_a_denial_has_its_reason(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    row = await gateway.approval(answersQuestions=True)
    card = await card_of(gateway, chat, row)
    for label, refusal in (("Ask", "comment"), ("with reason", "Only an owner")):
        await chat.press(card, label, by="cleo")
        await chat.told("cleo", refusal)

    await give(chat, card, "Ask", "Why now?", by="ada")
    waited = await gateway.call("GET", f"/v1/requests/{row['hitlId']}", wait=30, comments=0)
    (question,) = waited.json()["comments"]
    assert (question["by"], question["text"], question["question"]) == ("ada", "Why now?", True)
    await gateway.comment(row, "The freeze begins tomorrow.", by="ci")
    answer = await posted_under(chat, card, "The freeze begins tomorrow.")
    assert ("To ask instead, press Ask" in answer.text) == (chat.platform == "slack")
    assert await is_pending(gateway, row)

    await give(chat, card, "with reason", "@bob says <wait> & see", by="ada")
    denied = await gateway.decided(row)
    assert denied["response"] == {"actionId": "deny", "note": "@bob says <wait> & see"}
    assert (denied["outcome"]["verdict"], denied["respondedBy"]) == ("denied", "ada")
    assert "@bob says <wait> & see" in (await chat.closed(card)).quoted


async def test_each_telegram_prompt_is_for_its_own_person(telegram, new_gateway, database):
    gateway = await new_gateway(telegram, database=database).start()
    row = await gateway.approval(answersQuestions=True)
    card = await card_of(gateway, telegram, row)
    adas = await prompt_for(telegram, card, "with reason", "ada")
    bobs = await prompt_for(telegram, card, "Ask", "bob")
    assert (telegram.pinged(adas), telegram.pinged(bobs)) == (["ada"], ["bob"])
    assert telegram.original(adas).force_reply == {"force_reply": True, "selective": True}
    await gateway.stop()
    await gateway.start()

    await telegram.reply(adas, "Wait, let me ask first", by="bob")
    await telegram.reply(card, "Is there a backup?", by="bob")  # he missed his prompt
    telegram.people["ada"].reply_by_voice(telegram.original(adas))
    await telegram.told("ada", "nothing was denied yet")
    await gateway.comment(row, "There is.", by="ci")
    await telegram.reply(await posted_under(telegram, card, "There is."), "Where?", by="bob")
    await telegram.settled()

    comments = [(it["text"], "question" in it) for it in (await gateway.read(row))["comments"]]
    assert comments == [
        ("Wait, let me ask first", False),
        ("Is there a backup?", True),
        ("There is.", False),
        ("Where?", True),
    ]
    await telegram.reply(card, "Too risky", by="ada")  # and she hers
    assert (await gateway.decided(row))["response"] == {"actionId": "deny", "note": "Too risky"}
    await telegram.reply(bobs, "And logs?", by="bob")
    await telegram.told("bob", "already closed")


async def test_a_prompt_that_was_answered_takes_no_later_reply_to_the_card(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    row = await gateway.question("Which region?", addressee="cleo", answersQuestions=True)
    card = await card_of(gateway, telegram, row)

    await give(telegram, card, "Ask", "For what?", by="cleo")
    await telegram.reply(card, "Oslo", by="cleo")

    assert (await gateway.decided(row))["outcome"]["quote"] == "Oslo"


async def test_the_reason_goes_with_the_askers_own_denying_button(slack, new_gateway):
    gateway = await new_gateway(slack).start()
    actions = [
        {"id": "go", "label": "Ship", "style": "success"},
        {"id": "hold", "label": "Hold", "style": "danger"},
    ]
    row, late = await gateway.approval(actions=actions), await gateway.approval("Late?")
    without = await gateway.approval("No way to deny?", actions=actions[:1])
    card, late_card, bare = [await card_of(gateway, slack, it) for it in (row, late, without)]
    assert not any("reason" in label or "Ask" in label for label in bare.buttons)
    for code in ("reason", "ask"):
        await slack.press(bare, data=f"{bare.button('Ship').partition(':')[0]}:{code}", by="bob")
    await until(lambda: sum("does not belong" in it for it in slack.notices("bob")) == 2)

    await give(slack, card, "❌ Deny with reason…", "Not on a Friday", by="ada")
    decided = await gateway.decided(row)
    assert decided["response"] == {"actionId": "hold", "note": "Not on a Friday"}

    await slack.press(late_card, "with reason", by="ada")
    await slack.modal("ada")
    await gateway.approve(late, by="bob")
    assert "Approved by bob" in await slack.submit("No", by="ada")


async def test_a_forgotten_prompt_turns_no_comment_or_edit_into_a_denial(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    joint, refund = await gateway.approval(approvalsNeeded=2), await ask_refund(gateway)
    joint_card, refund_card = [await card_of(gateway, telegram, it) for it in (joint, refund)]
    prompt = await prompt_for(telegram, joint_card, "with reason", "ada")
    await prompt_for(telegram, refund_card, "with reason", "ada")

    await telegram.reply(joint_card, "Fine after all", by="ada")
    await telegram.reply(refund_card, "@bob is 120 right?", by="ada")
    ada = Filler(telegram, refund_card, "ada")
    await ada.presses("Edit", then="press its button first")
    await ada.presses("Amount", then="Now: 120")
    await ada.types("95", then="120 → 95")
    assert await is_pending(gateway, joint) and await is_pending(gateway, refund)

    await telegram.reply(prompt, "No, too risky", by="ada")
    assert (await gateway.decided(joint))["response"]["note"] == "No, too risky"
