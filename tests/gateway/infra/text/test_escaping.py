"""An invisible character is escaped where it could hide or disguise something, and only there."""

import emoji
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.frontends.inbox.markup import in_order
from gateway.infra.text.escaping import exact, prose
from sayso.cli.terminal import literal
from tests.support.faults import card_of

PERSIAN = "\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645"
SPELLED = {
    "Persian": PERSIAN,
    "a Persian abbreviation": "\u0647\u200d.\u0634",
    "a Hindi half letter": "क्\u200dष",
    "a Hindi halant": "क्\u200cष",
    "Sinhala": "ශ්\u200dරී",
    "Bengali": "র\u200d্যাব",
    "a Malayalam chillu": "അവന്\u200d ",
    "Mongolian": "\u182d\u180b\u1820",
    "a Japanese name": "葛\U000e0100城",
    "an emoji as text": "\u267b\ufe0e",
    "an emoji as a Mac types it": "👍\ufe0f",
}
SMUGGLED = "".join(chr(0xE0000 + ord(letter)) for letter in "reboot")
HIDING = {
    "a run of selectors": "\u267b\ufe0f\ufe0f\ufe0e",
    "bytes as selectors": "😀\U000e0162\U000e0155",
    "a byte on an ideograph": "葛\U000e0162",
    "a selector on a digit": "rm 1\ufe0f",
    "tags on a flag": f"🏴{SMUGGLED}\U000e007f",
    "a joiner in a Latin word": "pay\u200dpal",
    "a space in a Latin word": "pay\u200bpal",
    "a run of joiners": "\u0645\u200c\u200c\u200d\u062e",
    "a run after a virama": "क्\u200d\u200d\u200cष",
}


def test_every_emoji_is_drawn_as_it_is():
    every = " ".join(emoji.EMOJI_DATA)

    assert exact(every) == prose(every) == every
    assert [it for it in emoji.EMOJI_DATA if exact(it * 2) != it * 2] == []


@pytest.mark.parametrize("text", SPELLED.values(), ids=SPELLED)
def test_ordinary_spelling_is_drawn_as_it_is(text):
    assert exact(text) == prose(text) == text


def test_the_terminal_keeps_the_joiners_of_emoji_and_of_letters():
    joined = [it for it in emoji.EMOJI_DATA if "\u200d" in it]
    words = [SPELLED[name] for name in ("Persian", "a Hindi half letter", "Sinhala")]

    assert [it for it in (*joined, *words) if "\\u200" in literal(it)] == []
    assert literal("\u0627\u200c\u0628 a\u200d😀") == "\u0627\\u200c\u0628 a\\u200d😀"


@pytest.mark.parametrize("text", HIDING.values(), ids=HIDING)
def test_what_could_hide_or_disguise_something_is_escaped(text):
    for show in (exact, prose, literal):
        assert "\\" in show(text)


@pytest.mark.parametrize("text", ["\u0627\u200c\u0628", "\u0628\u200d\u0628", "😀\u200d😀"])
def test_a_joiner_that_changes_nothing_cannot_make_two_names_look_the_same(text):
    assert "\\u200" in exact(text)


def test_prose_keeps_a_lone_break_or_direction_mark():
    text = "Donau\xaddampfer, C++\u200e שלום, สวัสดี\u200bครับ"

    assert prose(text) == text


UNSEEN = "\u200b\u200c\u200d\u200e\u2060\ufe0e\ufe0f\u180b\U000e0100\U000e0067\xad"


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.text([*UNSEEN, *"a1\u0628क्葛🏴❤🔥\u1820\U00017000\u0378"], max_size=12))
def test_no_run_of_unseen_characters_gets_through(text):
    for shown in (exact(text), prose(text), literal(text)):
        outline = "".join("_" if char in UNSEEN else "x" for char in shown)
        assert "___" not in outline  # an emoji can have a selector and then a joiner


def test_the_inbox_keeps_the_halves_of_a_persian_word_in_order():
    assert in_order(f"rm {PERSIAN}") == f"rm <bdi>{PERSIAN}</bdi>"


async def test_a_commit_message_with_an_emoji_reads_as_it_was_written(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    operation = "git commit -m '\u267b\ufe0f Tidy up, step 1\ufe0f\u20e3'"
    row = await gateway.approval(operation=operation)

    card = await card_of(gateway, chat, row)

    assert operation in card.text
    assert "escapes" not in card.text
    assert operation in (await gateway.cli("show", row["hitlId"])).out
