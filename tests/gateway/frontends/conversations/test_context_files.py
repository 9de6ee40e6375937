"""`*.context.md`, as the brain loads it."""

import pytest

from gateway.infra.config.brain import read_context
from gateway.infra.config.files import SavedFile
from gateway.infra.config.problems import Report
from gateway.model.brain import FeatureContext


def read(tmp_path, content):
    path, report = tmp_path / "a.context.md", Report()
    path.write_bytes(content.encode())
    return read_context(path.name, SavedFile.read(path), report), report.problems


def test_a_file_saved_on_windows_may_name_several_features(tmp_path):
    saved = "\ufeff---\r\nFeature: [billing, tax]\r\nkeep: '2'\r\n---\r\n\r\nNet 30.\r\n"
    context, problems = read(tmp_path, saved)
    assert context == FeatureContext(frozenset({"billing", "tax"}), 2, "Net 30.")
    assert not problems


@pytest.mark.parametrize(
    ("content", "is_error", "says"),
    [
        ("---\nfeature: a\nkeep: -1\n---\nText", True, "keep"),
        ("---\nfeature: a, b\n---\nText", True, "brackets"),
        ("Text", False, "Name a feature"),
        ("---\nfeature: a\n---\n", False, "attaches nothing"),
    ],
)
def test_a_mistake_is_named(tmp_path, content, is_error, says):
    _, (problem,) = read(tmp_path, content)
    assert problem.is_error == is_error and says in str(problem)
