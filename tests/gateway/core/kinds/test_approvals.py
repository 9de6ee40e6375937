"""What each button of an approval comes to."""

from tests.support.outcomes import gist

# Each action is `id:style`, followed by the verdict that it gives.
PICKS = [
    {"go:success": "approved", "stop:danger": "denied"},
    {"go:primary": "approved", "later:": "answered", "skip:muted": "answered"},
    {"go:success": "approved", "a:primary": "answered", "b:primary": "answered"},
    {"a:success": "answered", "b:success": "answered", "c:primary": "answered"},
    {"keep:": "answered", "delete:danger": "denied"},
    {"approve:": "approved", "later:muted": "answered"},
    {"approve:muted": "approved", "stop:danger": "denied"},
    {"approve:": "answered", "later:": "answered"},
    {"approve:muted": "answered", "later:": "answered"},
    {"approve:": "answered", "go:primary": "approved"},
    {"approve:danger": "denied"},
    {"deny:": "answered", "go:success": "approved"},
    {"go:success": "approved", "a:danger": "answered", "b:danger": "answered"},
]
VERBS = {"approved": "approve", "denied": "deny", "answered": "answer"}


def action(spelling):
    action_id, _, style = spelling.partition(":")
    return {"id": action_id, "label": action_id.title()} | ({"style": style} if style else {})


async def test_styles_decide_which_button_approves_and_which_denies(gateway):
    for picks in PICKS:
        actions = [action(spelling) for spelling in picks]
        for pressed, verdict in zip(actions, picks.values(), strict=True):
            row = await gateway.approval(actions=actions)
            outcome = (await gateway.answer(row, {"actionId": pressed["id"]})).json()["outcome"]

            assert (outcome["verdict"], outcome["label"]) == (verdict, pressed["label"]), picks
        assert set(row["allows"]) == {"reply", "cancel", *map(VERBS.get, picks.values())}


async def test_an_answer_that_does_not_fit_leaves_the_approval_pending(gateway):
    row = await gateway.approval()
    misfits = [
        {},
        {"actionId": "Approve"},
        {"actionId": True},
        {"actionId": "approve", "customReply": "no"},
        {"actionId": "approve", "verdict": "approved"},
        {"customReply": " "},
        {"answers": [{"text": "yes"}]},
        ["approve"],
    ]

    for misfit in misfits:
        assert gist(await gateway.answer(row, misfit)).startswith("422 input_response_invalid")
    assert (await gateway.read(row))["requestStatus"] == "pending"


async def test_replies_and_cancelling_can_be_turned_off_but_not_withdrawing(gateway):
    row = await gateway.approval(allowReply=False, cancellable=False)

    assert row["allows"] == ["approve", "deny"]
    typed = await gateway.answer(row, {"customReply": "yes"})
    assert gist(typed) == "422 input_response_invalid customReply"
    question = await gateway.question(addressee="cleo", cancellable=False)
    assert gist(await gateway.cancel(question, by="cleo")) == "422 input_response_invalid"
    assert gist(await gateway.cancel(row)) == "200"


async def test_an_owner_may_always_cancel_and_their_assistant_may_not(new_gateway):
    gateway = new_gateway()
    gateway.config["routes"] = {"bobs": [{"to": ["person:bob"]}]}
    gateway.add_key("ada-model", person="ada", model=True)
    await gateway.start()
    refusals = {
        "403 separation": {"notBy": ["ada"]},
        "403 tier": {"route": "bobs"},
        "422 input_response_invalid": {"cancellable": False},
    }

    for refusal, fields in refusals.items():
        row = await gateway.approval(**fields)
        assert gist(await gateway.cancel(row, by="ada-model")) == refusal
        assert (await gateway.cancel(row, by="ada")).json()["requestStatus"] == "cancelled"
