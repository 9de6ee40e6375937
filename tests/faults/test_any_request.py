"""Seeded requests of every size, from the API through the renderers to the strict simulators."""

import asyncio
from random import Random

from tests.support.chat import PEOPLE
from tests.support.faults import card_of

SEED, REQUESTS = 4096, 10
PIECES = [
    *("word ", "😀", "\n", "\t", "&", "<b>", "**bold** ", "`code` ", "@here ", "/start ", "#tag "),
    *("https://example.com/a ", "[a](https://example.com) ", "\u202e", "\u200b", "é", "```\n"),
]
STYLES = [None, "success", "primary", "danger", "muted"]


def any_text(draw, most, start="x"):
    """Lengths gather at the platforms' limits, and one piece may be the whole text."""
    length = min(most, draw.choice([8, 75, 150, 2000, 3000, 4096, 9000]) + draw.randint(-3, 3))
    pieces = draw.sample(PIECES, draw.choice([1, 3, len(PIECES)]))
    return (start + "".join(draw.choices(pieces, k=length)))[:length]


def any_labels(draw):
    return [any_text(draw, 500, f"{number}:") for number in range(draw.choice([1, 2, 9, 26, 50]))]


def any_request(draw):
    body = {
        "title": any_text(draw, 300),
        "message": any_text(draw, 100_000),
        "parseMode": draw.choice(["plain", "markdown"]),
        "expiresInMs": 3_600_000,
        "consequence": any_text(draw, 300),
    }
    if draw.random() < 0.5:
        actions = [
            {"id": f"a{number}", "label": label, "style": draw.choice(STYLES)}
            for number, label in enumerate(any_labels(draw))
        ]
        return body | {"kind": "approval", "actions": actions, "operation": any_text(draw, 100_000)}
    question = {
        "question": any_text(draw, 2000),
        "options": [{"label": label} for label in any_labels(draw)],
        "multiSelect": draw.random() < 0.5,
    }
    return body | {"kind": "question", "questions": [question] * draw.randint(1, 4)}


def refusals(chat):
    if chat.platform == "telegram":
        return [(call.method, call.error.description) for call in chat.sim.calls if call.error]
    return [(c.method, c.outcome) for c in chat.sim.calls() if c.outcome not in ("ok", None)]


async def test_the_platform_takes_every_card_at_the_first_try_open_and_closed(chat, gateway):
    draw = Random(SEED)
    chats = [chat.hitl_chat, chat.team_chat, *(chat.users[person] for person in PEOPLE[:4])]

    async def ask_and_answer(body, reply):
        row = await gateway.open(body)
        card = await card_of(gateway, chat, row)
        assert (await gateway.answer(row, {"customReply": reply})).status_code == 200
        closed = await chat.closed(card)
        choices = body.get("actions") or body["questions"][0]["options"]
        assert len(card.buttons) > len(choices)  # with Cancel
        assert "Replied to by ada" in closed.text
        assert chat.pinged(card) in ([], ["ada", "bob"])  # in a DM, or in a group
        assert closed.pings + card.hidden_links + closed.hidden_links == ()

    bodies = [
        any_request(draw) | {"chat": chat.address(draw.choice(chats))} for _ in range(REQUESTS)
    ]
    await asyncio.gather(*(ask_and_answer(body, any_text(draw, 4000)) for body in bodies))

    assert refusals(chat) == []
