"""The inbox folds a long text without losing any of it, and shows a request's files."""

import random
import re
from html import unescape

from gateway.frontends.inbox.markup import operation_lines
from gateway.frontends.inbox.viewer import fold_lines, fold_markdown
from tests.support.attachments import uploaded


def text_in(html):
    return unescape(re.sub("<[^>]+>", "", str(html or "")))


def test_a_fold_loses_nothing_and_leaves_both_ends_in_view():
    chance = random.Random(16)
    for _ in range(100):
        lengths = chance.choices((0, 5, 199, 200, 201, 900), k=chance.randrange(1, 60))
        lines = ("".join(chance.choices("ab <&", k=length)) for length in lengths)
        text = "first" + "\n".join(lines) + "last"

        folded = fold_lines(operation_lines(text))

        start, middle, end = map(text_in, (folded.start, folded.middle, folded.end))
        assert start + middle + end == f"{text}\n"
        assert start.startswith("first")
        assert (start + end).endswith("t\n")
        assert len(start + end) < 2500


def test_blank_lines_cannot_fold_the_first_or_last_words_away():
    text = "\n" * 99 + "first\n" + "step\n" * 900 + "rm -rf /" + " \n" * 99

    folded = fold_lines(operation_lines(text))

    assert "first" in folded.start
    assert "rm -rf /" in folded.end


def test_markdown_is_folded_between_its_blocks_or_not_as_markdown():
    folded = fold_markdown("# Why\n\n" + "A reason.\n\n" * 200 + "**That is all.**")

    assert "<h3" in folded.start
    assert "<strong>That is all.</strong>" in folded.end
    assert (folded.start + folded.middle + folded.end).count("A reason.") == 200
    assert fold_markdown("```\n" + "one block\n" * 200 + "```") is None


async def test_a_long_message_question_or_change_is_folded_too(gateway, visit):
    ada, long = await visit(gateway), "\n".join(f"step {number}." for number in range(100))
    older = await gateway.approval(operation="make it")
    rows = {
        "message-fold": await gateway.approval(message=long),
        "changed-operation-fold": await gateway.approval(
            operation=long, supersedes=older["hitlId"]
        ),
    }

    for fold, row in rows.items():
        assert "step 50." in (await ada.open(row)).one("details", id=fold).text
    question = await ada.open(await gateway.question(long))
    assert "step 50." in question.one("details", class_="fold").text


async def test_a_text_file_reads_the_same_however_it_was_saved(gateway, visit):
    ada, text = await visit(gateway), "<script>é</script>\n+   add\n"
    saved = [
        text.encode(),
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.replace("\n", "\r\n").encode("utf-16"),
        text.replace("+   ", "\x1b[32m+\x1b[0m\t").encode(),
    ]
    ids = [await uploaded(gateway, content, "page.html") for content in saved]
    row = await gateway.approval(attachments=ids)

    for file_id, content in zip(ids, saved, strict=True):
        path = f"/requests/{row['hitlId']}/files/{file_id}"
        assert (await ada.get(f"{path}/text")).one("pre").text == text
        download = await ada.http.get(path)
        assert download.content == content
        assert download.headers["content-disposition"].startswith("attachment")
        assert download.headers["content-security-policy"].startswith("sandbox")


async def test_a_file_that_is_large_or_not_text_is_only_downloaded(gateway, visit):
    ada = await visit(gateway)
    ids = [await uploaded(gateway, content) for content in (b"%PDF-1.7", b"line\n" * 60_000)]
    row = await gateway.approval(attachments=ids)

    links = [link.text for link in (await ada.open(row)).all("a")]

    assert (links.count("Download"), links.count("Read")) == (2, 0)
    reply = await ada.http.get(f"/requests/{row['hitlId']}/files/{ids[0]}/text")
    assert reply.content == b"%PDF-1.7"


async def test_a_file_is_only_for_those_who_may_read_its_request(gateway, visit):
    file_id = await uploaded(gateway, b"the salaries")
    private, other = await gateway.approval(attachments=[file_id]), await gateway.approval()
    ada, cleo, nobody = [await visit(gateway, name) for name in ("ada", "cleo", None)]

    for ending in ("", "/text"):
        path = f"/requests/{private['hitlId']}/files/{file_id}{ending}"
        assert "the salaries" in (await ada.http.get(path)).text
        assert (await cleo.get(path)).status == 404
        assert (await nobody.get(path)).response.url.path == "/login"
        assert (await ada.get(path.replace(private["hitlId"], other["hitlId"]))).status == 404
