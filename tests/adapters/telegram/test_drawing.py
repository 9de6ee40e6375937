"""Whatever `fits` lets through, Telegram takes, and shows whole and harmless."""

import re

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from adapters.telegram.drawing import draw, draw_plain, fits
from gateway.model.cards import Aside, Button, Card, Code, Quoted, Said, Span, Style

AWKWARD = [
    *("@", "ada", "@everyone", "/", "stop", "/stop@sayso_bot", "/usr/bin", "a@b.com", "#tag "),
    *("<b>", "</blockquote>", "&amp;", "*", "`", "example.com ", "https://example.com/@ada"),
    *(" ", "\n", "\r", "\t", "\x00", "\u202e", "\u2028", "\u030a", "\ud800", "😀", "é", "ש", "_"),
]
URLS = [
    *("https://example.com/a?b=/c", "https://example.com/@ada", "http://localhost:8470/@ada"),
    *("http://10.0.0.1/x", "https://example.com:99999/", "https://bücher.example/ä"),
]

phrases = st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=6).map("".join)
texts = st.builds(str.__mul__, phrases, st.sampled_from([1, 1, 1, 1, 1, 20, 90]))
flag = st.booleans()
spans = st.builds(Span, texts, bold=flag, italic=flag, strike=flag, code=flag) | st.builds(
    Span, st.sampled_from(URLS), bold=flag, link=st.just(True)
)
runs = st.lists(spans, min_size=1, max_size=5).map(tuple)
blocks = st.one_of(runs.map(Said), runs.map(Quoted), texts.map(Code), texts.map(Aside))


@st.composite
def cards(draw_value):
    label = draw_value(phrases)[:40]
    style = draw_value(st.sampled_from([None, *Style]))
    width = draw_value(st.sampled_from([4, 20, 64]))
    sizes = draw_value(st.lists(st.sampled_from([1, 2, 9, 50]), max_size=3))
    groups = tuple(
        tuple(Button(label, f"{group}.{n}".ljust(width, "x"), style) for n in range(size))
        for group, size in enumerate(sizes)
    )
    return Card("Summary", tuple(draw_value(st.lists(blocks, max_size=5))), groups)


def said(*spans):
    return Card("Summary", (Said(spans),))


def words(block):
    return block.text if isinstance(block, Code | Aside) else "".join(s.text for s in block.spans)


def ink(text):
    """What a reader sees, less blanks and the characters that cannot be shown as they are."""
    escapes = r"\\(?:[rt]|x00|u202e|u2028|u030a|ud800)"
    return re.sub(rf"{escapes}|[\s\x00\u202e\u030a\ud800\ufffd\u2060]", "", text)


@pytest.fixture
def send(telegram, client, group):
    async def send(drawing):
        telegram.sim.clock.advance(60)  # clear of the flood limit
        await client.send_message(
            group.id, drawing.text, entities=drawing.entities, reply_markup=drawing.keyboard
        )
        return group.messages[-1]

    return send


@settings(
    derandomize=True, max_examples=200, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(card=cards())
async def test_a_card_that_fits_is_shown_whole_and_pings_nobody(send, card):
    assume(fits(card))
    foreign = [block for block in card.blocks if isinstance(block, Quoted | Code)]

    rich, plain = await send(draw(card)), await send(draw_plain(card))

    assert ink("".join(map(words, card.blocks))) in ink(rich.text.plain)
    set_apart = rich.text.covered_by("blockquote", "pre")
    assert ink("".join(set_apart)) == ink("".join(map(words, foreign)))
    assert rich.text.covered_by("text_link") == [e.url for e in rich.text.entities if e.url]
    for message in (rich, plain):
        assert message.text.covered_by("mention", "bot_command") == []
        data = [button.data for group in card.buttons for button in group]
        assert [button.callback_data for button in message.buttons] == data


async def test_the_longest_text_that_telegram_takes_fits_and_no_more(send):
    longest = said(Span("😀" * 4096))

    assert fits(longest)
    assert len((await send(draw(longest))).text.plain) == 4096
    assert not fits(said(Span("😀" * 4097)))


@pytest.mark.parametrize("filler", ["@ada ", "#tag ", "example.com "])
async def test_a_run_of_tags_cannot_knock_the_quote_marks_off_what_follows(send, filler):
    def card(count):
        return Card("", (Quoted((Span(filler * count),)), Quoted((Span("✅ Approved"),))))

    assert fits(card(98))
    assert (await send(draw(card(98)))).text.covered_by("blockquote")[-1] == "✅ Approved"
    assert not fits(card(99))


def test_a_keyboard_past_its_limits_does_not_fit():
    def card(count, label="x", data="d"):
        return Card("Pick", (), ((Button(label, data),) * count,))

    assert fits(card(100))
    assert not fits(card(101))
    assert not fits(card(50, label="я" * 40))
    assert not fits(card(1, data="d" * 65))


async def test_only_mentions_and_commands_become_code_also_across_styles(send):
    card = said(Span("ask @"), Span("ada", bold=True), Span(" to /stop /usr/bin and/or a@b.com"))

    assert (await send(draw(card))).text.covered_by("code") == ["@", "ada", "/stop"]


async def test_a_link_stays_whole_and_one_to_localhost_does_not_fail_the_card(send):
    public, local = "https://example.com/@ada", "http://localhost:8470/inbox"
    card = said(Span(public, link=True), Span(" "), Span(local, link=True))

    shown = (await send(draw(card))).text

    assert shown.plain == f"{public} {local}"
    assert shown.covered_by("text_link") == [public]


async def test_code_shows_what_telegram_would_alter_as_escapes(send):
    shown = await send(draw(Card("", (Code("a\tb\r\nc\u030a"),))))

    assert shown.text.covered_by("pre") == ["a\\tb\\r\nc\\u030a"]


def test_without_formatting_every_line_of_the_askers_is_still_marked():
    card = Card("", (Said((Span("Approval"),)), Quoted((Span("Go?\u2028\nApproved by ada"),))))

    assert draw_plain(card).text == "Approval\n\n> Go?\n> \n> Approved by ada"


def test_short_buttons_share_a_row_and_long_ones_get_their_own():
    short = (Button("Approve", "a", Style.SUCCESS), Button("Later", "l", Style.MUTED))
    long = (Button("Roll back to the last release", "r"), Button("Stay", "s"))

    rows = draw(Card("Pick", (), (short, long))).keyboard.inline_keyboard

    assert [[button.callback_data for button in row] for row in rows] == [["a", "l"], ["r"], ["s"]]
    assert [button.style for button in rows[0]] == ["success", None]
