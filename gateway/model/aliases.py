"""The form of an alias: a person's name in another system, such as `github:p-one`."""

import re
from collections.abc import Collection

_FORM = re.compile(r"([a-z][a-z0-9_.-]{0,39}):\S{1,150}")

# These begin the names of actors, of a tier's targets and of a grant's subjects.
_OUR_PREFIXES = frozenset(
    {"agent", "bot", "grant", "group", "hook", "key", "person", "role", "rule", "run"}
    | {"session", "supervisor", "webhook"}
)


def check_alias(alias: str, platforms: Collection[str]) -> str | None:
    """The fix, or None for a good alias. It is given in lower case."""
    form = _FORM.fullmatch(alias)
    if form is None or not alias.isprintable():
        return "Write it like github:p-one: a system, a colon and a name, with no spaces."
    prefix = form[1]
    if prefix in platforms:
        return f"A chat account goes under the person's own key `{prefix}`."
    if prefix in _OUR_PREFIXES:
        return f"Sayso's own names begin with `{prefix}:`. Begin it with the other system's name."
    return None
