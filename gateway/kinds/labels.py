"""An asker's labels on buttons, which are short and carry marks that only the gateway may set."""

from collections.abc import Sequence

from gateway.text.visible import one_line, shorten

APPROVES, DENIES, TICKED, UNTICKED, OPENS = "✅", "❌", "☑", "☐", "↗"

# Clients clip a button at about this length.
_LONGEST = 28
# Platforms cap a whole keyboard's size too, so many labels must each be shorter.
_MOST_BYTES = 1600
_MOST_BYTES_PER_CHARACTER = 4
_LOOKS_LIKE_A_MARK = str.maketrans("", "", "✅✔✓☑🗸🗹☐❌❎✖✕✗✘☒⛔🚫↗\ufe0f")


def fit_on_buttons(labels: Sequence[str]) -> bool:
    """If not, the buttons are numbered and the card lists the labels in full."""
    if len("".join(labels).encode()) > _MOST_BYTES:
        return False
    return all(len(label) <= _LONGEST and _unmarked(label) == label for label in labels)


def button_labels(labels: Sequence[str]) -> list[str]:
    if fit_on_buttons(labels):
        return list(labels)
    numbered = (f"{number}. {_unmarked(label)}" for number, label in enumerate(labels, 1))
    longest = min(_LONGEST, _MOST_BYTES // _MOST_BYTES_PER_CHARACTER // len(labels))
    return [shorten(label.strip(), longest) for label in numbered]


def _unmarked(label: str) -> str:
    return one_line(label.translate(_LOOKS_LIKE_A_MARK))
