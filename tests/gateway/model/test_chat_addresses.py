"""A chat's address comes from askers, so it can be anything at all."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.registry import PLATFORMS
from gateway.model.chats import Chat
from gateway.model.settings import Bot, Config

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)

GOOD = ["tg:1001", "tg:-1001234567890:7", "sl:C01OPS", "sl:C01OPS:1712345678.000100", "sl:U01ADA"]
PIECES = ["", ":", "::", "-", "0", ".", " ", "\n", "\0", "_", "+", "٣", "²", "c", "@", "9" * 20]


@pytest.fixture(scope="module")
def config():
    platforms = {"tg": "telegram", "sl": "slack"}
    return Config(
        Path(),
        Path(),
        bots=tuple(
            Bot(name, platform, role="chief", token="", mode="", api_url="")
            for name, platform in platforms.items()
        ),
        platforms={name: platform.syntax for name, platform in PLATFORMS.items()},
    )


@st.composite
def damaged_addresses(draw):
    address = draw(st.sampled_from(GOOD))
    for _ in range(draw(st.integers(1, 2))):
        at = draw(st.integers(0, len(address)))
        address = (
            address[:at] + draw(st.sampled_from(PIECES)) + address[at + draw(st.integers(0, 3)) :]
        )
    return address


@pytest.mark.parametrize("address", GOOD)
def test_a_good_address_reads_back_as_it_was_written(config, address):
    assert str(config.resolve_chat(address)) == address


@seeded
@given(address=damaged_addresses() | st.text(max_size=12))
def test_any_text_is_refused_with_a_fix_or_is_the_one_spelling_of_a_chat(config, address):
    try:
        chat = config.resolve_chat(address)
    except ValueError as error:
        assert str(error).startswith(f"{address!r} is not a chat. ")
        return

    # A second spelling would get a queue, a flood budget and an admission of its own.
    assert str(chat) == address
    assert Chat.parse(address) == chat
    if chat.bot == "tg":
        assert all(str(int(part)) == part for part in address.split(":")[1:])
    else:
        assert chat.id.isascii() and chat.id.isalnum() and chat.id.isupper()
        assert chat.thread is None or chat.thread.replace(".", "", 1).strip("0123456789") == ""
