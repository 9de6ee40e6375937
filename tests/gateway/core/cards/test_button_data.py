"""What a button sends back can be anything at all."""

import string

from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.core.cards.buttons import ButtonData, reply_code

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)

HEX, CODE = "0123456789abcdef", string.ascii_lowercase + string.digits + "."
TELEGRAMS_MOST_BYTES = 64

card_ids = st.text(HEX, min_size=20, max_size=20)
codes = st.text(CODE, min_size=1, max_size=40) | st.integers(0, 99_999).map(reply_code)
# Each passes for a letter, a digit or the end of the text in a careless pattern.
lookalikes = st.sampled_from(
    ["", "\n", "\0", " ", ":", "A", "g", "٣", "²", "ſ", "\ud800", "0" * 40]
)


def is_well_formed(text):
    """Worked out with no regular expression."""
    card_id, _, code = text.partition(":")
    sizes_fit = len(card_id) == 20 and 1 <= len(code) <= 40
    return sizes_fit and set(card_id) <= set(HEX) and set(code) <= set(CODE)


@seeded
@given(card_ids, codes, st.integers(-1, 61), st.integers(0, 2), lookalikes)
def test_damaged_data_is_read_exactly_as_it_stands_or_not_at_all(card_id, code, at, cut, inserted):
    whole = f"{card_id}:{code}"
    damaged = whole + inserted if at < 0 else whole[:at] + inserted + whole[at + cut :]

    assert ButtonData.parse(whole) == ButtonData(card_id, code)
    assert len(whole.encode()) <= TELEGRAMS_MOST_BYTES
    read = ButtonData.parse(damaged)
    assert (str(read) if read else None) == (damaged if is_well_formed(damaged) else None)


@seeded
@given(card_ids, codes)
def test_only_a_reply_code_names_a_step(card_id, code):
    number = code.removeprefix("reply")
    is_reply = number != code and number.isdigit() and len(number) <= 3

    assert ButtonData(card_id, code).reply_step == (int(number) if is_reply else None)
