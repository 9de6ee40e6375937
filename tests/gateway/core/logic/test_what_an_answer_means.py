"""The verdict of every button on every small card, against a model that shares no code with it."""

from itertools import product

from gateway.core.kinds import read_response
from gateway.model.payload import Payload
from gateway.model.responses import Response

RANKS = {"success": 4, "primary": 3, None: 2, "muted": 1, "danger": 0}
MOST_BUTTONS = 4


def expected(buttons, pressed):
    """`buttons` maps ids to styles."""
    style = buttons[pressed]
    others = [other for button, other in buttons.items() if button != pressed]
    if style == "danger":
        return "answered" if "danger" in others else "denied"
    stands_out = all(RANKS[other] < RANKS[style] for other in others)
    says_yes = style in ("success", "primary") or pressed == "approve"
    return "approved" if stands_out and says_yes else "answered"


def every_card():
    for size in range(1, MOST_BUTTONS + 1):
        for styles in product(RANKS, repeat=size):
            for ids in (("approve", "deny", "b", "c"), ("a", "deny", "approve", "c")):
                yield dict(zip(ids, styles, strict=False))


def test_only_the_one_button_that_stands_out_and_says_yes_approves():
    for buttons in every_card():
        # Labels say the opposite of whatever they can, and must count for nothing.
        actions = [
            {"id": button, "label": "Approve" if style == "danger" else "Deny", "style": style}
            for button, style in buttons.items()
        ]
        payload = Payload.model_validate({"title": "Deploy?", "actions": actions})

        for pressed in buttons:
            outcome = read_response("approval", payload, Response(action_id=pressed))
            assert outcome.verdict == expected(buttons, pressed), (buttons, pressed)
        typed = read_response("approval", payload, Response(custom_reply="approve"))
        assert typed.verdict == "replied"
