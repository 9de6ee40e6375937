from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.features.queue.logic import PARAMETERS, Cursors, parse_query
from gateway.features.queue.model import Position, Sort
from gateway.model.errors import InvalidInputError

CURSORS = Cursors(b"the gateway's key", b"the policy's digest")
HERE = Position(1, 2)

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
sorts = st.sampled_from(Sort)
positions = st.builds(Position, st.integers(-(2**63), 2**63 - 1), st.integers(0, 2**63 - 1))
any_text = st.text(st.characters(exclude_categories=()))


@seeded
@given(sorts, positions)
def test_a_cursor_reads_back_as_it_was_written(sort, position):
    assert CURSORS.read(sort, CURSORS.write(sort, position)) == position


@seeded
@given(sorts, positions, st.integers(0, 44), st.integers(0, 2), st.text("AQw9-_=\n", max_size=2))
def test_a_damaged_cursor_is_refused(sort, position, where, cut, inserted):
    cursor = CURSORS.write(sort, position)
    damaged = cursor[:where] + inserted + cursor[where + cut :]

    with pytest.raises(InvalidInputError) as refusal:
        CURSORS.read(sort, damaged if damaged != cursor else cursor[:-1])
    assert refusal.value.param == "cursor"


@seeded
@given(sorts, any_text)
def test_arbitrary_text_is_no_cursor(sort, text):
    with pytest.raises(InvalidInputError):
        CURSORS.read(sort, text)


def test_a_cursor_of_another_sort_or_gateway_is_refused():
    cursor = CURSORS.write(Sort.OLDEST, HERE)

    with pytest.raises(InvalidInputError, match="belongs to sort=oldest, not sort=newest"):
        CURSORS.read(Sort.NEWEST, cursor)
    with pytest.raises(InvalidInputError, match="not one that this gateway gave"):
        Cursors(b"another key", CURSORS.policy_digest).read(Sort.OLDEST, cursor)


def test_a_change_of_policy_ends_risk_cursors_and_no_others():
    later = Cursors(CURSORS.secret_key, b"another policy's digest")

    assert later.read(Sort.EXPIRY, CURSORS.write(Sort.EXPIRY, HERE)) == HERE
    with pytest.raises(InvalidInputError, match="capability policy changed"):
        later.read(Sort.RISK, CURSORS.write(Sort.RISK, HERE))


@seeded
@given(st.lists(st.tuples(st.sampled_from(list(PARAMETERS)), any_text), max_size=3))
def test_parsing_any_query_raises_nothing_but_a_refusal(pairs):
    with suppress(InvalidInputError):
        assert 1 <= parse_query(pairs).limit <= 200
