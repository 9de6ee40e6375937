"""A card shows its request's links and its page in the inbox, and no link hides its target."""

import pytest

from gateway.infra.text.urls import as_followed
from tests.support.faults import card_of, own_words

LINKS = [
    {"type": "pr", "id": "412", "title": "Fix @here", "url": "https://git.example/pr/412?a=1&b=2"},
    {"type": "run", "id": "7", "url": "https://git.example@evil.example/run"},
    {"type": "ticket", "id": "OPS-1"},
]


async def test_a_card_shows_its_links_and_leads_to_its_page(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    row = await gateway.approval(links=LINKS)

    card = await card_of(gateway, chat, row)

    assert card.quoted.splitlines()[1:] == [
        "• pr 412: Fix @here",
        "https://git.example/pr/412?a=1&b=2",
        "• run 7",
        "https://evil.example/run",
        "• ticket OPS-1",
    ]
    assert (card.hidden_links, "@here" in card.pings) == ((), False)
    page = f"In the inbox: {gateway.url}/requests/{row['hitlId']}"
    assert page in own_words(card)
    await chat.press(card, "Approve", by="ada")
    assert page in (await chat.closed(card)).text


async def test_with_no_public_url_a_card_has_no_link_that_would_lead_nowhere(telegram, new_gateway):
    gateway = new_gateway(telegram)
    del gateway.config["server"]["publicUrl"]
    await gateway.start()

    assert "http" not in (await card_of(gateway, telegram, await gateway.approval())).text


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("https://\u0430pple.com/a b", "https://xn--pple-43d.com/a%20b"),
        ("https://evil.example\\@git.example/", "https://evil.example/@git.example/"),
        ("https://ada:p@ss@git.example/@x", "https://git.example/@x"),
        ("https://git.example/\u202egnp.exe", "https://git.example/%E2%80%AEgnp.exe"),
        ("https://git.example/?token=[redacted]", None),
        ("https://git.example:99999/", None),
    ],
)
def test_a_url_is_shown_as_a_browser_would_follow_it(given, shown):
    assert as_followed(given) == shown
