"""The inbox folds a long text without losing any of it, and shows a request's files."""

import random
import re
from html import unescape

from gateway.frontends.inbox.markup import operation_lines
from gateway.frontends.inbox.viewer import fold_lines, fold_markdown, part_of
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


def test_the_parts_of_a_text_add_up_to_it_and_end_with_a_line_where_they_can():
    text = "line\n" * 60_000 + "x" * 600_000 + "\nlast"

    parts = [part_of(text, number) for number in range(1, part_of(text, 1).of + 1)]

    assert "".join(part.text for part in parts) == text
    assert max(len(part.text) for part in parts) <= 256 * 1024
    assert parts[0].text.endswith("\n")
    assert (part_of(text, 0), part_of(text, 99)) == (parts[0], parts[-1])


async def test_a_large_text_file_is_read_in_parts(gateway_on_each_database, visit):
    gateway = gateway_on_each_database
    ada, lines = await visit(gateway), [f"step {number} ".ljust(999, ".") for number in range(1200)]
    file_id = await uploaded(gateway, "\n".join([*lines, "Plan: 1,200 to add."]).encode())
    row = await gateway.approval(attachments=[file_id])
    path = (await ada.open(row)).href("Read")

    first = await ada.get(path, part="none")
    (last_link,) = [link for link in first.all("a") if link.text == "Last part"]
    last = await ada.get(path, part=5)

    assert "part 1 of 5" in first.text and "step 0 " in first.text
    assert last_link.attributes["href"].endswith("part=5")
    assert last.one("code", **{"data-line": "1201"}).text.strip() == "Plan: 1,200 to add."
    assert "Next part" not in last.text


async def test_a_file_that_is_not_text_is_only_downloaded(gateway, visit):
    ada = await visit(gateway)
    ids = [await uploaded(gateway, b"%PDF-1.7")]
    row = await gateway.approval(attachments=ids)

    links = [link.text for link in (await ada.open(row)).all("a")]

    assert (links.count("Download"), links.count("Read")) == (1, 0)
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
