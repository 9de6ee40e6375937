from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.infra.config.files import SavedFile
from gateway.infra.config.problems import Report
from gateway.infra.config.values import read_markdown

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)

PIECES = [
    *("---", "...", "\n", "\n", "\r\n", "\t", " ", "  ", ": ", ":", "- ", "? ", "#", ",", "\\"),
    *("[", "]", "{", "}", '"', "'", "|", ">", "&a ", "*a", "<<: ", "!", "!!", "%YAML 9.9", "%"),
    *("event", "a", "1", "\\U", "ffffffff", "\ufeff", "\u2028", "\x85", "é"),
]


def read(data):
    report = Report()
    return read_markdown(SavedFile(Path("a.md"), data), report), report


def test_lines_are_counted_from_the_top_of_the_file():
    document, _ = read(b"\n---  \n# note\non: a\n---\n\nfirst\n---\nlast\n")

    assert document.settings.entries()["on"].place.line == 4
    assert (document.body, document.body_line) == ("first\n---\nlast", 7)


def test_a_file_with_no_front_matter_is_all_body():
    document, report = read(b"Just words: here.\n")

    assert not report.problems
    assert (document.settings.entries(), document.body) == ({}, "Just words: here.")


@pytest.mark.parametrize("top", ["# Mailer\n---", "```markdown\n---", "---\n---", "\n"])
@pytest.mark.parametrize(
    ("settings", "is_error"), [("asking:\n  riskFloor: dangerous", True), ("model: large", False)]
)
def test_settings_that_are_not_at_the_top_warn_and_limits_are_an_error(top, settings, is_error):
    _, report = read(f"{top}\n{settings}\n---\nYou send mail.\n".encode())

    assert [(problem.line, problem.is_error) for problem in report.problems] == [(3, is_error)]


def test_unclosed_front_matter_is_an_error_and_not_an_empty_one():
    document, report = read(b"---\nasking: {riskFloor: dangerous}\nYou send mail.\n")

    assert document is None
    assert "never closed" in report.problems[0].message


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_front_matter_is_read_or_refused_at_a_line_of_the_file(front_matter):
    text = f"---\n{front_matter}\n---\nbody"

    document, report = read(text.encode())

    assert document is not None or report.failed
    assert all(1 <= problem.line <= text.count("\n") + 1 for problem in report.problems)


@seeded
@given(st.binary(max_size=40), st.sampled_from([b"", b"---\n", b"\xff\xfe", b"\xef\xbb\xbf"]))
def test_any_bytes_are_read_or_refused(data, start):
    document, report = read(start + data)

    assert document is not None or report.failed


@seeded
@given(st.lists(st.sampled_from([piece for piece in PIECES if "\r" not in piece])).map("".join))
def test_a_body_is_never_read_as_settings(middle):
    body = f"start{middle}end"

    document, report = read(f"---\na: b\n---\n{body}\n".encode())

    assert (document.body, list(document.settings.entries())) == (body, ["a"])
    assert not report.problems
