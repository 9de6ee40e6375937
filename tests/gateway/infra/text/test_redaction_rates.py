"""Redaction on real source code, and on secrets in vendors' formats."""

import sysconfig
from pathlib import Path

import pytest

from benchmarks.redaction import damage_to, misses, python_files
from gateway.infra.text.redaction import Redactor


def test_no_code_of_the_standard_library_is_hidden():
    damage = damage_to(python_files(Path(sysconfig.get_path("stdlib"))), Redactor())

    assert damage.lines > 100_000
    assert damage.in_code == []
    # The rest are examples of passwords, in its documentation and tests.
    assert len(damage.changed) < damage.lines / 10_000


@pytest.mark.parametrize(
    ("group", "most_missed"),
    [
        ("tokens with a prefix, under a name", 0.002),
        ("tokens with a prefix, alone", 0.1),
        ("tokens with no prefix, under a name", 0.005),
        ("generated passwords, under a name", 0.2),
    ],
)
def test_few_secrets_are_missed(group, most_missed):
    missed, tried = misses(group, Redactor(), samples=20)

    assert missed.total() <= most_missed * tried, missed
