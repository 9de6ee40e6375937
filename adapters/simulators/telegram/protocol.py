"""JSON as the Bot API writes it."""

from typing import Any

Json = dict[str, Any]


def present(fields: Json) -> Json:
    """Telegram leaves out an optional field that has no value."""
    return {name: value for name, value in fields.items() if value}
