"""Names of people, bots, keys, chats and webhooks, and what must not be written twice."""

from gateway.files.problems import Place
from gateway.files.values import Value

_LONGEST = 100


class Unique:
    """Values of which no two may be the same. Its errors never show the value."""

    def __init__(self, fix: str) -> None:
        self._fix = fix
        self._first: dict[str, Place] = {}

    def claim(self, text: str, value: Value) -> None:
        first = self._first.setdefault(text, value.place)
        if text and first != value.place:
            value.fail(f"This is the same as {first.key}, on line {first.line}. {self._fix}")


def check_name(name: str, value: Value) -> None:
    if ":" in name:
        value.fail("A name cannot have a colon, which marks an address. Choose another.")
    elif not name.strip() or not name.isprintable() or len(name) > _LONGEST:
        value.fail(f"A name is 1 to {_LONGEST} visible characters on one line. Choose another.")


def read_name(value: Value, taken: Unique) -> str:
    name = value.required("Give it a name.")
    check_name(name, value)
    # Names that differ only in case would pass for each other on a card.
    taken.claim(name.casefold(), value)
    return name
