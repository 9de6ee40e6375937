from datetime import timedelta

import pytest

from gateway.infra.text.units import duration_in_words


@pytest.mark.parametrize(
    ("length", "words"),
    [
        (timedelta(milliseconds=1), "0.001 seconds"),
        (timedelta(seconds=59.999), "59.999 seconds"),
        (timedelta(hours=24, milliseconds=-1), "23 hours, 59 minutes and 59.999 seconds"),
        (timedelta(days=1, minutes=1), "1 day and 1 minute"),
        (timedelta(days=400), "400 days"),
    ],
)
def test_how_long_something_is_allowed_is_never_rounded(length, words):
    assert duration_in_words(length) == words
