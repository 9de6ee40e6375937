from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.features.revisions.logic import GAP, diff

texts = st.lists(st.sampled_from(["a", "b", "c", "", "- a", "+ b", GAP]), max_size=12)


def marked(shown, mark):
    return [line[2:] for line in shown.split("\n") if line.startswith(mark)]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(texts, texts)
def test_a_diff_accounts_for_every_line_that_came_or_went(old, new):
    shown = diff(old, new)

    assert sorted(old + marked(shown, "+ ")) == sorted(new + marked(shown, "- "))
    assert (old == new) == (not marked(shown, ("+ ", "- ")))


def test_unchanged_lines_are_left_out_but_for_those_beside_a_change():
    old = [str(number) for number in range(50_000)]

    shown = diff(old, [*old[:700], "new", *old[701:]])

    assert shown.split("\n") == [GAP, "  699", "- 700", "+ new", "  701", GAP]
