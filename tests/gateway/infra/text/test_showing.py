"""Showing an asker's text hides none of it."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.infra.text.escaping import exact, prose
from gateway.infra.text.markdown import markdown_spans


def shown(markdown):
    return "".join(span.text for span in markdown_spans(markdown))


@pytest.mark.parametrize("unseen", "\x00\x1b\x7f\xa0\xad\u200b\u200e\u202e\u2066\u3164\ufeff\ufe0f")
def test_an_unseen_character_in_an_operation_becomes_an_escape(unseen):
    assert exact(f"a{unseen}b") == f"a\\u{ord(unseen):04x}b"


def test_other_scripts_and_emoji_stay_as_they_are():
    assert exact("é ж 中 ש 😀\n") == "é ж 中 ש 😀\n"
    assert prose("👩\u200d💻 שלום\u200f") == "👩\u200d💻 שלום\u200f"
    assert prose("a\u202eb\U000e0041") == r"a\u202eb\U000e0041"


def test_markdown_styles_text_and_spells_out_links():
    spans = markdown_spans("**Pay** `now` at [bank](https://evil.example)")

    assert [span.text for span in spans if span.bold] == ["Pay"]
    assert [span.text for span in spans if span.code] == ["now"]
    assert [span.text for span in spans if span.link] == ["https://evil.example"]


@pytest.mark.parametrize(
    "markdown",
    [
        "<!-- hidden -->",
        "[ref]: https://a.example 'hidden'",
        "![x](https://a.example/hidden)",
        "[x](https://a.example 'hidden')",
        "[x](javascript:hidden)",
        "```hidden\nx\n```",
        "| a |\n|---|\n| b | hidden |",
        ">" * 500 + " hidden",
    ],
    ids=lambda markdown: markdown[:20],
)
def test_markdown_has_no_place_to_hide_words(markdown):
    assert "hidden" in shown(markdown)


PIECES = [*"*_`[]()<>!#-\\\n ", "```", "~~", "1. ", "word", "https://a.example", "&#8238;", "%0A"]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_markdown_loses_no_letter_and_adds_no_unseen_character(markdown):
    text = shown(markdown)

    assert not Counter(filter(str.isalnum, markdown)) - Counter(text)
    assert prose(text) == text


def test_markdown_that_would_be_slow_to_parse_is_shown_as_it_is():
    crowded = "**Go** " + "[" * 300 + "a\n" * 5000
    checklist = "**Go**\n\n" + "- [ ] a step\n\n" * 1000

    assert [span.text for span in markdown_spans(crowded)] == [crowded.strip()]
    assert markdown_spans(checklist)[0].bold
