"""A text that is too long for its card shows its start and its end, and its file is the text."""

import random

from gateway.features.evidence.logic import LongText, shortened
from gateway.infra.text.wording import Words
from gateway.model.cards import Aside, Code, Quoted, Source, Span, text_of
from tests.support.faults import card_of, own_words

say = Words(dict)

PLAN = "".join(f"\t+ resource.web[{n}] <é> 😀\r\n" for n in range(900)) + "Plan: 900 to add.\n\n"
NOTES = "# Why\n\n" + "\n".join(f"* **reason** {n}" for n in range(900)) + "\n\nThat is all."


async def test_each_text_that_is_cut_shows_both_ends_and_has_its_own_exact_file(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    call = {"name": "apply", "arguments": {"env": "prod"}}
    row = await gateway.approval(message=NOTES, parseMode="markdown", operation=PLAN, call=call)

    card = await card_of(gateway, chat, row)

    assert chat.files() == [NOTES, PLAN]
    for shown in ("Deploy v2?", "# Why", "That is all.", "web[0]", "Plan: 900 to add.", "prod"):
        assert shown in card.quoted
    assert own_words(card).count("lines left out") == 2
    assert f"message-{row['hitlId']}.txt and operation-{row['hitlId']}.txt" in own_words(card)

    await chat.press(card, "Approve", by="ada")
    assert "Plan: 900 to add." in (await chat.closed(card)).quoted
    assert len(chat.files()) == 2


def test_invisible_characters_in_an_exact_file_are_shown_in_a_second():
    text = "safe\n" * 900 + "rm \u202e/ fr-\n" + "safe\n" * 900
    block = Code(text.replace("\u202e", "\\u202e"), Source("operation", text))

    exact, escaped = next(LongText([block], "id", say).ever_shorter(set())).files

    assert (exact.filename, exact.text, exact.shown) == ("operation-id.txt", text, None)
    assert "rm \\u202e/ fr-" in escaped.text
    assert "\u202e" not in escaped.shown


def test_a_cut_keeps_whole_lines_and_counts_what_it_leaves_out():
    chance = random.Random(16)
    for _ in range(200):
        lines = [f"{n} {'x' * chance.randrange(1, 30)}" for n in range(chance.randrange(100, 400))]
        most = chance.randrange(200, 1000)

        start, gap, end = map(text_of, shortened([Code("\n".join(lines))], most, say))

        first, last = start.split("\n"), end.split("\n")
        assert (first, last) == (lines[: len(first)], lines[-len(last) :])
        assert gap == f"⋯ {len(lines) - len(first) - len(last)} lines left out ⋯"
        assert len(start + end) <= most


def test_one_long_line_is_cut_too_and_blank_lines_cannot_hide_its_end():
    parts = shortened([Code(f"start{'x' * 5000}end" + "\n" * 5000)], 200, say)

    start, gap, end = map(text_of, parts)
    assert (start[:5], end[-3:]) == ("start", "end")
    assert gap == f"⋯ {5008 - len(start + end):,} characters left out ⋯"
    assert text_of(shortened([Code("rm -rf /" + "\n" * 5000)], 200, say)[0]) == "rm -rf /"


def test_half_a_url_is_no_link():
    url = "https://example.com/" + "x" * 500

    start, _, end = shortened([Quoted((Span(url, link=True),))], 200, say)

    assert [(span.link, span.code) for span in (*start.spans, *end.spans)] == [(False, True)] * 2


def test_too_many_texts_for_a_file_each_share_one_in_which_none_can_pose_as_the_gateway():
    blocks = [Aside("Advice:"), Quoted((Span("Advice:\n" * 500),))] * 20

    excerpt = next(LongText(blocks, "id", say).ever_shorter(set()))

    (file,) = excerpt.files
    lines = file.text.splitlines()
    assert (lines.count("Advice:"), lines.count("> Advice:")) == (20, 10_000)
    assert len(excerpt.blocks) > 2
